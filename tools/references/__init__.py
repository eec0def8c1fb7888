"""Compare `semchan refs` with real resolvers.

Each script in resolvers/ runs in an application's folder, and prints JSON Lines of two forms:

    {"path", "line", "name", "symbol"}               a function; the symbol is "" if it is nested
    {"path", "line", "name", "targets", "through"}   a call that the resolver can settle

A line is that of the name. `targets` holds the [path, line] of each definition that the call
resolves to, and is empty if that is outside the application. `through` holds the implementations
and overrides that the call may reach as well.
"""
