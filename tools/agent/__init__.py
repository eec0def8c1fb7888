"""Count what fixed tasks cost an agent: through the MCP server, and with ripgrep and sed."""
