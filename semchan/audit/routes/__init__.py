"""The route table: each method and path that is served, with its handler and its guards.

route.py         a row, and how paths and guards combine
frameworks.py    each framework's words, as data
reading.py       reads calls, annotations and constants, with the help of names/
routers.py       where routers are grouped and mounted, and what middleware they have
handlers.py      what a handler's expression leads to, and the guards on it and its class
calls.py         routes that a call on a router declares
annotated.py     routes that an annotation on a handler declares
rails.py, next_js.py   the two frameworks that have shapes of their own
table.py         puts them together
"""
