"""The stored index: meta.json, updating it, and the adapter to LanceDB."""
