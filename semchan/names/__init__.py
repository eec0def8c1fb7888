"""What a name means here: its definitions, its uses, and the callers of those.

This is no compiler. It reads what is written nearby, and calls the rest possible. In order:

languages.py                      each language's forms, as data
expressions.py, declarations.py   read one file with them
project.py, word_index.py         find the files that have a word, or that an import means
meanings.py                       what a name can turn out to be
lookup.py, resolver.py            work that out for one position
occurrences.py, uses.py           all of a name's places, and which are uses of a definition
callers.py, references.py         the tree of callers, and the answer of `refs`
"""
