"""The searched tree: listing, classifying, reading and chunking it. All of it is untrusted."""
