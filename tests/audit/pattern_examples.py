"""The entries of the built-in pattern files, and a way to run their examples as an audit would."""

import shutil
import tempfile
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from semchan.audit.pattern_scan import scan_patterns
from semchan.audit.pattern_tables import BUILT_IN_FOLDER, Pattern, read_pattern_files, strings
from semchan.source.kinds import kind_of
from semchan.source.languages import TYPES
from semchan.text.document import Document

FILES = sorted(path.name for path in Path(BUILT_IN_FOLDER).glob("*.toml"))
# Where an example that starts with a tag belongs, by its entry's first type.
PAGES = {
    "asp": "a.aspx",
    "config": "web.config",
    "csharp": "a.cshtml",
    "elixir": "a.html.eex",
    "java": "a.jsp",
    "php": "a.blade.php",
    "ruby": "a.html.erb",
    "yaml": "a.xml",
}


class Case(NamedTuple):
    pattern: Pattern
    path: str
    text: str
    line: int
    """The one that is to match, or not to."""

    def with_pattern(self, **changes):
        return self._replace(pattern=self.pattern._replace(**changes))


class Entry(NamedTuple):
    topic: str
    pattern: Pattern
    table: dict
    first_type: str

    def cases(self, key):
        return [self._case(code.rstrip("\n")) for code in strings(self.table, key)]

    def _case(self, code):
        page = PAGES.get(self.first_type) if code.startswith("<") else None
        path = self.table.get("example_path") or page or "a" + TYPES[self.first_type].split()[0]
        text = "<?php\n" * (kind_of(path).type == "php" and not page) + code + "\n"
        return Case(self.pattern, path, text, text.count("\n"))


@cache
def entries_of(name):
    file = Path(BUILT_IN_FOLDER, name)
    document = tomllib.loads(file.read_text(encoding="utf-8"))
    types = document.pop("types")
    tables = [table for tables in document.values() for table in tables]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(file, folder)
        read = list(read_pattern_files(folder))
    return [
        Entry(topic, pattern, table, (table.get("types") or types)[0])
        for (topic, pattern), table in zip(read, tables, strict=True)
    ]


def matching(cases):
    """The cases whose line is found by their own pattern. One scan, since each has a fixed cost."""
    paths = {case: f"{number}/{case.path}" for number, case in enumerate(dict.fromkeys(cases))}
    patterns = list(dict.fromkeys(case.pattern for case in paths))
    batch = {path: Document(case.text, kind_of(path).type) for case, path in paths.items()}
    found = scan_patterns(batch, [[pattern] for pattern in patterns])
    return {
        case
        for case, path in paths.items()
        if any((m.pattern, m.line) == (case.pattern, case.line) for m in found.get(path, ()))
    }
