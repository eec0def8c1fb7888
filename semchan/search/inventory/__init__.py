"""Inventories: every line that a topic's patterns match, and what its surroundings say of it."""
