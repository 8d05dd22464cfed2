"""Lengths of time, as the operations pages write them."""

from datetime import timedelta


def span(length: timedelta) -> str:
    seconds = max(length.total_seconds(), 0)
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    for unit, size, below in (("s", 1, 120), ("min", 60, 120), ("h", 3600, 48)):
        if seconds / size < below:
            return f"{_short(seconds / size)} {unit}"
    return f"{_short(seconds / 86400)} d"


def _short(number: float) -> str:
    return f"{number:.{1 if number < 10 else 0}f}".removesuffix(".0")
