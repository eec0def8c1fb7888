"""Print how well outlines agree with tree-sitter, for each language, as a Markdown table."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from semchan.text.outline import Definition, outline
from tools.checkouts import check_out
from tools.quality.labels import read_labels

from .reference import GRAMMARS, Reference, comparable, read_reference

# fmt: off
EXTENSIONS = {
    "py": "py", "js": "js", "jsx": "js", "mjs": "js", "cjs": "js", "ts": "ts", "tsx": "ts",
    "go": "go", "java": "java", "kt": "kotlin", "kts": "kotlin", "cs": "csharp", "rs": "rust",
    "rb": "ruby", "rake": "ruby", "php": "php", "c": "c", "h": "c", "cc": "cpp", "cpp": "cpp",
    "hpp": "cpp", "swift": "swift", "ex": "elixir", "exs": "elixir", "sol": "solidity", "sh": "sh",
}
# fmt: on
MINIFIED_LINE = 200
COLUMNS = "Language|Files|Functions|Right, %|Our definitions|False, %|Not judged|MB/s".split("|")


def source_files(checkout: Path) -> Iterator[tuple[Path, str, str]]:
    for path in sorted(checkout.rglob("*.*")):
        language = EXTENSIONS.get(path.suffix[1:])
        if language and path.is_file():
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            if len(text) <= MINIFIED_LINE * (text.count("\n") + 1):
                is_cpp = language == "c" and ("\nnamespace " in text or "\ntemplate <" in text)
                yield path, "cpp" if is_cpp else language, text


def compare(ours: list[Definition], reference: Reference) -> Iterator[tuple[str, str, int]]:
    """A verdict, name and line for each of their functions and each of our definitions."""
    judged = [found for found in ours if found.kind not in ("variable", "handler", "property")]
    ends = defaultdict(list)
    for found in judged:
        ends[comparable(found.name), found.line].append(found.end_line)
    for name, line, end in reference.functions:
        if line not in reference.unparsed:
            right = any(abs(end - ours) <= 1 for ours in ends[name, line])
            yield "right" if right else "wrong end" if ends[name, line] else "missed", name, line
    known = {entry[:2] for entry in reference.functions + reference.others}
    for found in judged:
        if found.line in reference.unparsed:
            yield "not judged", found.name, found.line
        else:
            is_known = (comparable(found.name), found.line) in known
            yield "true" if is_known else "false", found.name, found.line


def print_table(counts: dict[str, Counter[str]]) -> None:
    print("|", " | ".join(COLUMNS), "|\n|---|" + "--:|" * (len(COLUMNS) - 1))
    for language in filter(counts.__contains__, GRAMMARS):
        count = counts[language]
        functions = count["right"] + count["wrong end"] + count["missed"]
        if not functions:
            continue
        definitions = count["true"] + count["false"]
        print(
            f"| {language} | {count['files']:,} | {functions:,} "
            f"| {100 * count['right'] / functions:.1f} | {definitions:,} "
            f"| {100 * count['false'] / max(definitions, 1):.1f} | {count['not judged']:,} "
            f"| {1000 * count['characters'] / count['nanoseconds']:.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.outlines", description=__doc__)
    parser.add_argument("--labels", type=Path, nargs="+", required=True, help="label folders")
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--checkouts", type=Path, required=True)
    parser.add_argument("--errors", action="store_true", help="list each disagreement")
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for file in sorted(file for folder in options.labels for file in folder.glob("*.tsv")):
        labels = read_labels(file)
        target = options.checkouts / labels.name
        check_out(labels.repository, labels.commit, labels.root, options.clones, target)
        for path, language, text in source_files(target):
            started = time.process_time_ns()
            ours = outline(text, language)
            spent = time.process_time_ns() - started
            counts[language].update(files=1, characters=len(text), nanoseconds=spent)
            for verdict, name, line in compare(ours, read_reference(text, language)):
                counts[language][verdict] += 1
                if options.errors and verdict in ("missed", "wrong end", "false"):
                    print(f"{path}:{line}: {verdict}: {name}")
    print_table(counts)


if __name__ == "__main__":
    main()
