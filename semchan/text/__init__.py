"""Pure functions of text: decoding, lines, words, outlines and chunks."""
