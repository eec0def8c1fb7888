"""Filters, ranking and snippets. Values in, values out: nothing here reads a file or a table."""
