"""Calling a language model through pydantic-ai. Only a process that has a model imports this."""
