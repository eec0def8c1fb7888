"""Print verdicts: their shares as a Markdown table, and examples of the misses."""

from collections import defaultdict
from pathlib import Path

from .scoring import MEASURES, Verdict
from .truth import Application


def print_row(label: str, verdicts: list[Verdict]) -> None:
    cells = [label, f"{len({verdict.function for verdict in verdicts}):,}"]
    for measure in MEASURES:
        passed = [verdict.passed for verdict in verdicts if verdict.measure == measure]
        share = f"{sum(passed) / len(passed):.1%}" if passed else "-"
        cells.append(f"{share} ({sum(passed):,}/{len(passed):,})")
    print("|", " | ".join(cells), "|")


def print_table(results: dict[Application, list[Verdict]]) -> None:
    print("| Application | Functions |", " | ".join(MEASURES), "|")
    print("|---|" + "--:|" * (1 + len(MEASURES)))
    for held_out, label in ((False, "tuned on"), (True, "held out")):
        group = [application for application in results if application.held_out == held_out]
        for application in group:
            print_row(f"{application.name} ({application.language})", results[application])
        typed = [application for application in group if application.is_typed]
        for total, members in (("Typed", typed), ("All", group)):
            if members:
                verdicts = [verdict for member in members for verdict in results[member]]
                print_row(f"**{total}, {label}**", verdicts)


def print_misses(folder: Path, verdicts: list[Verdict], limit: int) -> None:
    """Up to `limit` for each measure, taken from each function in turn."""
    for measure in MEASURES:
        by_function = defaultdict(list)
        for verdict in verdicts:
            if verdict.measure == measure and not verdict.passed:
                by_function[verdict.function].append(verdict)
        turns = sorted(turn for misses in by_function.values() for turn in enumerate(misses))
        if turns:
            print(f"{folder.name}: {measure}: {len(turns):,} missed")
        for _, miss in turns[:limit]:
            path, line = miss.place
            source = (folder / path).read_bytes().splitlines()[line - 1].decode(errors="replace")
            print(
                f"  {miss.function.path}:{miss.function.symbol}: {miss.relation} call is "
                f"{miss.certainty} (misses: {len(by_function[miss.function]):,})\n"
                f"    {path}:{line}: {source.strip()[:160]}"
            )
