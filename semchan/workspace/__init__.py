"""Repositories, and what a request sees of them.

`Workspace.open` gives the `Documents` of a `Scope`, which holds each repository's `Selection`.
Whatever outlives a request is in `Caches`.
"""
