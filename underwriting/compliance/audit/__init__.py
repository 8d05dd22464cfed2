"""Checking the audit trail, and the examiner file."""
