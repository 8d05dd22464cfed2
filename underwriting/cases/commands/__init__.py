"""Commands: the only way in which a person changes the course of a case."""
