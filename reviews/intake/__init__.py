"""Entering applications: one in a form, or a file of them."""
