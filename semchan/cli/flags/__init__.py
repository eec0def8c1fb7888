"""Every command and flag, defined once. The parser and config.toml derive from these."""
