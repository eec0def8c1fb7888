"""The command line: parse, call the workspace, present. Heavy imports wait until needed."""
