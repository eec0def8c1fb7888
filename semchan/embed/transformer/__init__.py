"""IBM's granite-embedding-small-english-r2, a ModernBERT, in numpy. It rescores the first hits."""
