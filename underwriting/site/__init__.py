"""The Django project: the only part that knows all three apps."""
