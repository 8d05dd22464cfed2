"""The pages around a case's credit report: the original, attaching one, and whom it is about."""
