import getpass


def operator() -> str:
    """Who is running this management command, for the audit trail."""
    return f"{getpass.getuser()} (command line)"
