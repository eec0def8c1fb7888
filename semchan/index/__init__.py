"""The stored index: meta.json, updating it, and the only code that touches LanceDB."""
