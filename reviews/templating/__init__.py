"""What the desk's templates can call. They are Jinja, which draws a page in half Django's time."""
