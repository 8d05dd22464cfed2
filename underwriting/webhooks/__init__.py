"""Telling the lender's systems of each change of a case's status."""
