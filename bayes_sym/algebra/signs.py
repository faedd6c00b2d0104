"""Sets of signs, as bit masks."""

NEGATIVE, NIL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7


def flipped(signs: int) -> int:
    return (signs & NIL) | (signs & NEGATIVE) << 2 | (signs & POSITIVE) >> 2


def of_number(value: float) -> int:
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else NIL


def times(first: int, second: int) -> int:
    return (
        (second if first & POSITIVE else 0) | (flipped(second) if first & NEGATIVE else 0) | (NIL if first & NIL else 0)
    )


def plus(first: int, second: int) -> int:
    either = first | second
    return ANY if either & NONZERO == NONZERO else (either & NONZERO) | (first & second & NIL)
