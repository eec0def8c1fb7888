"""The file types that --type takes."""

from semchan.cli.flags.groups import WhichFiles
from semchan.source import languages


def list_types(flags: WhichFiles) -> bool:
    globs = {
        name: ["*" * entry.startswith(".") + entry for entry in entries.split()]
        for name, entries in languages.TYPES.items()
    }
    for name, glob in (each.split(":", 1) for each in flags.added_types):
        globs.setdefault(languages.type_named(name), []).append(glob)
    for name, patterns in sorted(globs.items()):
        print(f"{name}: {', '.join(patterns)}")
    print("generated: files that a tool wrote, by their name or header, in any language")
    print("test: files in test folders, or named as tests, in any language")
    return True
