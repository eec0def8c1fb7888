"""Every built-in pattern, run on its own examples by the code that an audit runs."""

import re

import pytest

from semchan.audit.checklist import BUILT_IN, read_checklist
from semchan.audit.pattern_tables import BUILT_IN_FOLDER, read_pattern_files
from semchan.matching import regex
from semchan.matching.patterns import ascii_only
from tests.audit.pattern_examples import FILES, entries_of, matching

each_file = pytest.mark.parametrize("name", FILES)


def alternatives(text):
    """Split on each | outside groups and classes. Flags at the start apply to every part."""
    flags = re.match(r"(?:\(\?[a-zA-Z]+\))?", text)[0]
    parts, groups, classes = [""], 0, 0
    # A ] that comes first in a class is a member of it. Classes nest.
    for token in re.findall(r"\\.|\[\^?\]?|.", text.removeprefix(flags)):
        if token[0] == "[":
            classes += 1
        elif classes:
            classes -= token == "]"
        elif token == "|" and not groups:
            parts.append("")
            continue
        else:
            groups += (token == "(") - (token == ")")
        parts[-1] += token
    return [flags + part for part in parts if part]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a|b(?:c|(d|e))|f", ["a", "b(?:c|(d|e))", "f"]),
        (r"a\|b|\(|\\|\[|c", [r"a\|b", r"\(", r"\\", r"\[", "c"]),
        (r"[|(]|[^]|]|[\]|]|[[:alpha:]|]", ["[|(]", "[^]|]", r"[\]|]", "[[:alpha:]|]"]),
        ("(?i)a|b", ["(?i)a", "(?i)b"]),
        ("(?i:a)|b", ["(?i:a)", "b"]),
    ],
)
def test_alternatives(text, expected):
    assert alternatives(text) == expected


@each_file
def test_each_entry_has_a_known_topic_valid_regexes_and_an_example(name):
    entries = entries_of(name)
    assert {entry.topic for entry in entries} <= {topic.id for topic in read_checklist(BUILT_IN)}
    assert [entry.table for entry in entries if not entry.cases("example")] == []
    patterns = [entry.pattern for entry in entries]
    regex.check([text for p in patterns for text in (p.regex, p.unless, p.file_has) if text])


@each_file
def test_every_example_matches_and_no_counterexample_does(name):
    examples, counterexamples = (
        [case for entry in entries_of(name) for case in entry.cases(key)]
        for key in ("example", "counterexample")
    )
    found = matching(examples + counterexamples)
    assert [case.text for case in examples if case not in found] == []
    assert [case.text for case in counterexamples if case in found] == []


@each_file
def test_each_alternative_of_a_regex_matches_an_example(name):
    trials = [
        (part, [case.with_pattern(regex=ascii_only(part)) for case in entry.cases("example")])
        for entry in entries_of(name)
        for part in alternatives(entry.table.get("regex", ""))
    ]
    found = matching(case for _, cases in trials for case in cases)
    assert [part for part, cases in trials if found.isdisjoint(cases)] == []


@pytest.mark.parametrize("name", [n for n in FILES if any(e.pattern.unless for e in entries_of(n))])
def test_each_alternative_of_an_unless_is_all_that_drops_a_counterexample(name):
    """Without that one alternative the line is found, so to lose or break it fails a test."""
    trials = []
    for entry in entries_of(name):
        parts = alternatives(entry.table.get("unless", ""))
        for part in parts:
            rest = ascii_only("|".join(other for other in parts if other != part))
            cases = [case.with_pattern(unless=rest) for case in entry.cases("counterexample")]
            trials.append((entry.table["regex"], part, cases))
    found = matching(case for *_, cases in trials for case in cases)
    assert [(text, part) for text, part, cases in trials if found.isdisjoint(cases)] == []


@pytest.mark.parametrize(
    "type_name", ["py", "js", "ts", "go", "java", "kotlin", "csharp", "ruby", "php", "rust"]
)
def test_each_main_language_has_the_six_inventories(type_name):
    covered = {
        topic for topic, each in read_pattern_files(BUILT_IN_FOLDER) if type_name in each.types
    }
    six = {"entry-points", "sql", "commands", "html-output", "outbound-requests", "passwords"}
    assert six <= covered
