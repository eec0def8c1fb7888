"""Find lines by regular expression, judge them by `--without`, and show them as hits.

No index and no model is involved. `regex.py` is the engine; it and its users load numpy.
"""
