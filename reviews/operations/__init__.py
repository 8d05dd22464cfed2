"""Seeing how the system is doing, and saying so when it is not."""
