"""Semantic grep: find code by what it does, without knowing its identifiers."""

__version__ = "0.1.0"
