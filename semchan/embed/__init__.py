"""Text to vectors: the built-in table and the endpoint client, behind `base.Embedder`."""
