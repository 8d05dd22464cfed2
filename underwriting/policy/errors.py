class NoPolicy(Exception):
    """There is no valid policy to assess under. The message says why."""
