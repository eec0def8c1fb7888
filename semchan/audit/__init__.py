"""Checklists, and the reports made from their answers. The searching is the workspace's."""
