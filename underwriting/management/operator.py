import getpass
import os


def operator() -> str:
    """Who is running this management command, for the audit trail."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container may be run under a user id that has no name.
        name = f"uid {os.getuid()}"
    return f"{name} (command line)"
