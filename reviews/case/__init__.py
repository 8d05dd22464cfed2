"""The case page: the evidence, the decision, and what has happened so far."""
