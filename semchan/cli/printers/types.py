"""The file types that --type takes."""

from semchan.source import languages


def list_types() -> bool:
    for name, entries in sorted(languages.TYPES.items()):
        patterns = ("*" * entry.startswith(".") + entry for entry in entries.split())
        print(f"{name}: {', '.join(patterns)}")
    print("test: files in test folders, or named as tests, in any language")
    return True
