"""Paths with slashes, compared by their text alone."""


def is_under(path: str, prefix: str) -> bool:
    """Also if they are the same. Every path is under the empty prefix."""
    return not prefix or path == prefix or path.startswith(prefix.rstrip("/") + "/")
