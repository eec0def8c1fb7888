"""A repository's text in the regex engine's memory, so that a server reads only what matches."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, size_in
from semchan.source.survey import SourceFile
from semchan.source.tree import Tree
from semchan.text.document import Document
from semchan.workspace.documents import Documents

if TYPE_CHECKING:
    from semchan.matching import regex

# Past this, the other files are read for each request.
_MOST_BYTES = 300_000_000
_SEGMENT_BYTES = 16_000_000
# Each segment costs every request a millisecond or two, so a few changed files do not make one.
_FEWEST_BYTES = 200_000


def may_match(
    documents: Documents, patterns: Sequence[str], skip: Iterable[str] = ()
) -> Iterator[tuple[str, Document]]:
    """Every document in order, except those that a server's cache shows to match no pattern."""
    ruled_out = set(skip)
    for repository, selection in documents.scope.selections.items():
        if patterns and repository.cache.is_resident:
            corpus = repository.cache.kept(Corpus, repository.tree)
            own = corpus.ruled_out(patterns, selection.survey.files)
            ruled_out.update(map(repository.folder.__add__, own))
    return documents.each(skip=ruled_out)


class _Segment(NamedTuple):
    paths: list[str]
    files: list[SourceFile]
    texts: "regex.Texts"


class Corpus:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._lock = threading.Lock()
        self._segments: list[_Segment] = []
        self._files: Mapping[str, SourceFile] = {}
        self._held: set[str] = set()
        """The files of `_files` whose present text is in a segment."""

    def ruled_out(self, patterns: Sequence[str], files: Mapping[str, SourceFile]) -> set[str]:
        """Those of a survey's files that match no pattern, and that would get no note if read."""
        from semchan.matching import regex  # `refs` on the command line should not wait for it

        with self._lock:
            if files is not self._files:
                self._update(files)
            segments, held = self._segments, self._held
        return held.difference(
            segment.paths[position]
            for segment, positions in zip(
                segments, regex.may_match([each.texts for each in segments], patterns), strict=True
            )
            for position in positions
        )

    def _update(self, files: Mapping[str, SourceFile]) -> None:
        kept: list[_Segment] = []
        held: set[str] = set()
        for segment in self._segments:
            pairs = zip(segment.paths, segment.files, strict=True)
            current = [path for path, file in pairs if files.get(path) == file]
            if 2 * len(current) > len(segment.paths):
                kept.append(segment)
                held.update(current)
        room = _MOST_BYTES - sum(size_in(file.stamp) for each in kept for file in each.files)
        group: list[str] = []
        size = 0
        for path in sorted(files.keys() - held):
            if (room := room - size_in(files[path].stamp)) < 0:
                break
            group.append(path)
            if (size := size + size_in(files[path].stamp)) >= _SEGMENT_BYTES:
                kept.append(self._read(group, files, held))
                group, size = [], 0
        if size >= _FEWEST_BYTES:
            kept.append(self._read(group, files, held))
        self._segments = [segment for segment in kept if segment.paths]
        self._files, self._held = files, held

    def _read(self, paths: list[str], files: Mapping[str, SourceFile], held: set[str]) -> _Segment:
        from semchan.matching import regex

        texts = {}
        with self._tree.open() as reader:
            for path in paths:
                with suppress(FileSkipped):
                    data, stamp = reader.read(path)
                    text, *flaws = searchable_text(
                        data, files[path].type, self._tree.settings.encoding
                    )
                    if stamp == files[path].stamp and not any(flaws):
                        texts[path] = text
        held.update(texts)
        return _Segment(
            list(texts), [files[path] for path in texts], regex.Texts([*texts.values()])
        )
