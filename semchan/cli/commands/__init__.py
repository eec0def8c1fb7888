"""One module for each command. Its `run` returns whether anything was found."""
