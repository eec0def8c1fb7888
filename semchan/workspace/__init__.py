"""The one door to repositories and their indexes, for the command line, MCP and audits alike."""

from semchan.workspace.repository import Commit
from semchan.workspace.workspace import Workspace

__all__ = ["Commit", "Workspace"]
