"""The speed benchmark. `python -m tools.speed` runs it; docs/speed.md explains it."""
