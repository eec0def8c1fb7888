"""The recipe for the built-in model. `python -m tools.model` runs it; docs/model.md explains it."""
