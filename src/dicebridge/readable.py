"""Numbers as people read them."""

from math import floor, log10


def significant(number: float, digits: int = 4) -> str:
    """At least this many significant digits, with an exponent only for the very small."""
    if number == 0 or abs(number) < 1e-6:
        return f"{number:.{digits}g}"
    return f"{number:.{max(0, digits - 1 - floor(log10(abs(number))))}f}"


def seconds(duration: float) -> str:
    """A duration in the unit that suits it."""
    if duration < 1e-9:
        return "0"
    return f"{significant(duration * 1000, 3)} ms" if duration < 1 else f"{significant(duration, 3)} s"
