"""Compare outlines with tree-sitter."""
