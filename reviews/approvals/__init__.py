"""Clean approvals: a table of cases that need no second look, signed together."""
