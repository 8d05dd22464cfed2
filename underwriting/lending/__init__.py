"""Lending arithmetic and rules, in plain Python: no Django and no Temporal."""
