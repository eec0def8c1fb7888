"""The searched tree: listing, classifying and reading it. All of it is untrusted."""
