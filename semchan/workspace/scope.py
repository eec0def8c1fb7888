"""Which files a request is about, across repositories. Paths are from the workspace's root."""

from collections.abc import Mapping
from functools import cached_property

from semchan.source.survey import Skip
from semchan.workspace.filters import Filters
from semchan.workspace.repository import Repository
from semchan.workspace.selection import Selection


class Scope:
    def __init__(self, filters: Filters, selections: Mapping[Repository, Selection]) -> None:
        self.filters = filters
        self.selections = selections

    @cached_property
    def types(self) -> Mapping[str, str]:
        """Each file's type."""
        pairs = self.selections.items()
        if [repository.folder for repository in self.selections] == [""]:
            return next(iter(self.selections.values())).types
        return {r.folder + path: name for r, each in pairs for path, name in each.types.items()}

    def skipped(self) -> dict[str, Skip]:
        pairs = self.selections.items()
        return {r.folder + path: skip for r, each in pairs for path, skip in each.skipped.items()}

    def locate(self, path: str) -> tuple[Repository, str]:
        """A file's repository, and its path from that one's root."""
        for repository, selection in self.selections.items():
            own_path = path[len(repository.folder) :]
            if path.startswith(repository.folder) and own_path in selection.types:
                return repository, own_path
        raise KeyError(path)

    def content_id(self, path: str) -> str:
        """An indexed file's content hash, which is the same for files that have the same bytes."""
        repository, own_path = self.locate(path)
        return self.selections[repository].records[own_path].sha1

    def copies_of(self, path: str) -> list[str]:
        content = self.content_id(path)
        if sum(selection.contents[content] for selection in self.selections.values()) < 2:
            return []
        copies = (
            repository.folder + own_path
            for repository, selection in self.selections.items()
            for own_path in selection.paths_by_content.get(content, ())
        )
        return [other for other in copies if other != path]
