"""The change feed: every change to `agent_ops`, exported to Delta tables."""


class FeedError(Exception):
    """Worded for the operator, with the fix where there is one."""
