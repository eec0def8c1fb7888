"""Search by meaning. `searching.py` takes each query of a request through these, in order:

query.py       splits it into terms and identifiers
expansion.py   adds terms: the asker's, a chat model's, or those of `phrasebook/`
retrieval.py   fetches `Candidate` chunks from the indexes
cutoff.py      drops those that are too far
ranking.py     scores the rest
grouping.py    joins neighbours, each group into a `Choice`
narrowing.py   cuts those down to the definitions that fit
choosing.py    reads the files for that, and settles on the best
rescoring.py   has a transformer reorder the first of them
key_line.py    picks the line that stands for each `Hit`
answers.py     fuses the answers to several queries, or cuts a page
"""
