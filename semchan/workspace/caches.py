"""Everything that outlives a request. A server holds one `Caches`; a command starts with none."""

import operator
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar, cast

from semchan.source.survey import Survey
from semchan.source.tree import Tree
from semchan.source.watch import Watch
from semchan.text.document import Analysis, Document

_Value = TypeVar("_Value")
# With its lines and its outline, a document takes some six bytes for each character.
MOST_DOCUMENT_CHARS = 24_000_000
# A review moves between the two ends of a range, and the commit that the server is on.
_REVISIONS_KEPT = 3


class LoadedFile(NamedTuple):
    document: Document
    has_bad_bytes: bool
    is_truncated: bool
    stamp: str
    """The file's stamp when it was read; empty if it cannot be trusted."""


class _Keeper:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._kept: dict[Hashable, Any] = {}

    def kept(self, make: Callable[..., _Value], *arguments: Hashable) -> _Value:
        """Call `make(*arguments)` once, and return that result ever after.

        Higher layers keep their own state through this.
        """
        with self._lock:
            if (make, arguments) not in self._kept:
                self._kept[make, arguments] = make(*arguments)
            return cast(_Value, self._kept[make, arguments])


class TreeCache(_Keeper):
    """What is known of one tree: its survey, the last selection, and the latest documents."""

    def __init__(self, tree: Tree, is_resident: bool) -> None:
        super().__init__()
        self.tree = tree
        self.is_resident = is_resident
        self.prefetched: Survey | None = None
        """The next request's survey, if it was made ahead of time."""
        self.analyses: dict[str, tuple[str, Analysis]] = {}
        """By path: the stamp and the analysis of each file that an audit has scanned."""
        self._held = threading.local()
        self._watch: Watch | None = None
        self._latest: tuple[tuple[object, ...], object, Any] | None = None
        self._files: OrderedDict[tuple[str, str], LoadedFile] = OrderedDict()
        self._chars = 0

    def survey(self, only: str | None = None) -> Survey:
        """Which files a search covers now. With `only`, it may judge that one path alone."""
        held: Survey | None = getattr(self._held, "survey", None)
        if held or only is not None:
            return held or self.tree.survey(only)
        survey, self.prefetched = self.prefetched, None
        if survey:
            return survey
        if self.tree.revision:
            return self.kept(self.tree.survey)
        if not self.is_resident:
            return self.tree.survey()
        watch = self._watch
        if watch is None or not watch.holds():
            started_ns = time.time_ns()
            self._watch = watch = Watch(self.tree.root, self.tree.survey(), started_ns)
        return watch.survey

    @contextmanager
    def surveyed(self) -> Iterator[Survey]:
        """Within the block, this thread's requests share one survey."""
        outer = getattr(self._held, "survey", None)
        self._held.survey = self.survey()
        try:
            yield self._held.survey
        finally:
            self._held.survey = outer

    def latest(self, inputs: tuple[object, ...], key: object, make: Callable[[], _Value]) -> _Value:
        """Call `make`, or reuse its last result if the inputs are identical and the key equal."""
        known = self._latest
        if not (known and known[1] == key and all(map(operator.is_, known[0], inputs))):
            self._latest = known = inputs, key, make()
        return cast(_Value, known[2])

    def file(self, path: str, stamp: str) -> LoadedFile | None:
        with self._lock:
            if file := self._files.get((path, stamp)):
                self._files.move_to_end((path, stamp))
            return file

    def add_file(self, path: str, stamp: str, file: LoadedFile) -> None:
        with self._lock:
            if self._files.setdefault((path, stamp), file) is file:
                self._chars += len(file.document.text)
            while self._chars > MOST_DOCUMENT_CHARS:
                self._chars -= len(self._files.popitem(last=False)[1].document.text)


class Caches(_Keeper):
    def __init__(self, is_resident: bool = False) -> None:
        """A process that `is_resident` serves many requests, so its caches watch and hold more."""
        super().__init__()
        self._is_resident = is_resident
        self._trees: dict[Hashable, TreeCache] = {}

    def of(self, tree: Tree) -> TreeCache:
        """The cache of this tree, or of an earlier one that has the same files and settings."""
        key = tree.root, tree.revision, tree.settings, tree.named
        with self._lock:
            cache = self._trees.pop(key, None) or TreeCache(tree, self._is_resident)
            others = {k: each for k, each in self._trees.items() if os.path.isdir(each.tree.root)}
            past = [k for k, c in others.items() if c.tree.root == tree.root and c.tree.revision]
            for oldest in past[: 1 - _REVISIONS_KEPT]:
                del others[oldest]
            self._trees = others | {key: cache}
            return cache
