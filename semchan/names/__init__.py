"""What a name means here: its definitions, its uses, and the callers of those."""
