"""Audits. `runner.py` takes a checklist through these, in order:

checklist.py, pattern_tables.py   read the topics and their patterns
inventory.py                      lists every place that they match, by means of
    file_scan.py                      what each file has on its own
    pattern_scan.py                   the matching lines
    places.py, arguments.py           what to show of each, and what it is passed
    entry_points.py, wrappers.py      routes with their handlers, and indirect calls
    changes.py                        what a diff removed
    caches.py                         what an earlier audit has worked out
ranking.py                        adds the places found by meaning, and orders them
baseline.py                       leaves out those of an earlier report
report.py, formats/               hold and print the result
"""
