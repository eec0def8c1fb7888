"""Every built-in pattern, run on its own examples by the code that an audit runs."""

import tomllib
from pathlib import Path

import pytest

from semchan.audit.checklist import BUILT_IN, read_checklist
from semchan.audit.pattern_scan import scan_patterns
from semchan.audit.pattern_tables import BUILT_IN_FOLDER, read_pattern_files
from semchan.matching import regex
from semchan.source.kinds import kind_of
from semchan.source.languages import TYPES
from semchan.text.document import Document

FILES = sorted(Path(BUILT_IN_FOLDER).glob("*.toml"))


def entries_of(file, tmp_path):
    """Each entry's topic, pattern, table and first type."""
    (tmp_path / file.name).write_bytes(file.read_bytes())
    document = tomllib.loads(file.read_text())
    types = document.pop("types")
    tables = [table for tables in document.values() for table in tables]
    read = read_pattern_files(str(tmp_path))
    return [(*pair, t, (t.get("types") or types)[0]) for pair, t in zip(read, tables, strict=True)]


def last_line_matches(entries, key):
    """For each entry that has the key, whether its own pattern matches that code's last line."""
    entries = [entry for entry in entries if key in entry[2]]
    batch = {}
    for number, (_, _, table, type_name) in enumerate(entries):
        name = table.get("example_path") or "a" + TYPES[type_name].split()[0]
        type_name = kind_of(name).type
        text = (
            "<?php\n" * (type_name == "php")
            + ([table[key]] if isinstance(table[key], str) else table[key])[0].rstrip("\n")
            + "\n"
        )
        batch[f"{number}/{name}"] = Document(text, type_name)
    found = scan_patterns(batch, [[pattern] for _, pattern, _, _ in entries])
    for number, (path, document) in enumerate(batch.items()):
        lines = [match.line for match in found.get(path, ()) if match.topic == number]
        yield entries[number][1], len(document.lines) in lines


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_each_pattern_matches_its_example_and_not_its_counterexample(file, tmp_path):
    entries = entries_of(file, tmp_path)
    assert {topic for topic, *_ in entries} <= {topic.id for topic in read_checklist(BUILT_IN)}
    assert all("example" in table for _, _, table, _ in entries)
    regex.check(
        [text for _, p, _, _ in entries for text in (p.regex, p.unless, p.file_has) if text]
    )
    assert [text for text, hit in last_line_matches(entries, "example") if not hit] == []
    assert [text for text, hit in last_line_matches(entries, "counterexample") if hit] == []


@pytest.mark.parametrize(
    "type_name", ["py", "js", "ts", "go", "java", "kotlin", "csharp", "ruby", "php", "rust"]
)
def test_each_main_language_has_the_six_inventories(type_name):
    covered = {
        topic for topic, each in read_pattern_files(BUILT_IN_FOLDER) if type_name in each.types
    }
    six = {"entry-points", "sql", "commands", "html-output", "outbound-requests", "passwords"}
    assert six <= covered
