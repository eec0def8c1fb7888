"""Paths with slashes, compared by their text alone."""


def is_under(path: str, prefix: str) -> bool:
    """Whether a path is the prefix or lies under it. Every path is under the empty prefix."""
    return not prefix or path == prefix or path.startswith(prefix.rstrip("/") + "/")
