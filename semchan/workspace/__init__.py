"""The one door to repositories and their indexes, for the command line, MCP and audits alike."""

from semchan.workspace.workspace import Workspace

__all__ = ["Workspace"]
