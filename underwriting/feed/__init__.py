"""The change feed: every change to `agent_ops`, exported to Delta tables."""
