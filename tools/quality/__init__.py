"""The quality benchmark. `python -m tools.quality` runs it; docs/quality.md explains it."""
