"""Durable loan underwriting. docs/architecture.md says how the packages build on each other."""
