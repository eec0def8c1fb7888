"""The stages of a search, as pure functions: nothing here reads a file or a table.

In order: filters, query, concepts, candidates, cutoff, ranking, grouping, narrowing, rescoring
and hits.
"""
