"""The audit trail: keyed hash chains of events."""
