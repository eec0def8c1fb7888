"""One printer for each shape of output. Each turns values into lines of text."""
