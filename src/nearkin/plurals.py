"""A number with its noun, for messages."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
