"""Lines, counted as grep counts them."""

Span = tuple[int, int]
"""Where something starts and ends in a line, as for a slice."""


def split_lines(text: str) -> list[str]:
    """Only a line feed ends a line, as in grep; `str.splitlines` also breaks at form feeds."""
    return text.removesuffix("\n").split("\n") if text else []
