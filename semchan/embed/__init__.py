"""Text to vectors: the built-in table and the endpoint client, behind `base.Embedder`.

The chat client is here too, since it shares `transport` with the endpoint client.
"""
