"""A Tree lists and reads the files of one repository or plain folder. Nothing else opens them."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from semchan.settings import Settings
from semchan.source import changes
from semchan.source.files import Files, Reader
from semchan.source.git import git_for
from semchan.source.listing import Listing, listing_of
from semchan.source.survey import Named, Survey, survey_files
from semchan.source.watch import Watch


class Tree(ABC):
    revision: str | None = None
    """The commit whose files these are, if they are not those on disk."""

    def __init__(self, root: str, settings: Settings, named: Named | None = None) -> None:
        self.root = root
        self.settings = settings
        self.named = named or Named()
        self.prefetched: Callable[[], Survey | None] | None = None
        """If set, it supplies the next survey."""
        self._held = threading.local()

    @abstractmethod
    def open(self) -> AbstractContextManager[Reader]: ...

    @abstractmethod
    def _listing(self) -> AbstractContextManager[Listing]: ...

    @abstractmethod
    def changed_paths(self, commit: str, survey: Survey, known: Mapping[str, str]) -> set[str]:
        """The paths, searched or not, whose content is not what the commit has.

        `known` gives the blob ids of files that need not be read again.
        """

    def survey(self, only: str | None = None) -> Survey:
        """Which files a search covers now. With `only`, the verdict on that one path."""
        held: Survey | None = getattr(self._held, "survey", None)
        if held:
            return held
        if only is None and self.prefetched:
            collect, self.prefetched = self.prefetched, None
            if survey := collect():
                return survey
        return self._survey(only)

    def _survey(self, only: str | None) -> Survey:
        with self.open() as files:
            return survey_files(self._listing(), files, self.settings, self.named, only)

    @contextmanager
    def surveyed(self) -> Iterator[Survey]:
        """Within the block, this thread's requests share one survey."""
        outer = getattr(self._held, "survey", None)
        self._held.survey = self.survey()
        try:
            yield self._held.survey
        finally:
            self._held.survey = outer

    def commit(self) -> str | None:
        return self.revision or changes.head_commit(self.root)

    def merge_base(self, revision: str, flag: str = "--changed") -> str:
        return changes.merge_base(self.root, revision, self.revision or "HEAD", flag)

    def diff_base(self, revisions: changes.RevisionRange) -> str:
        if revisions.from_merge_base:
            return self.merge_base(revisions.base, "--diff")
        return changes.commit_id(self.root, revisions.base, "--diff")


class WorkTree(Tree):
    """The files on disk: those that git tracks, or all those of a plain folder."""

    _watch: Watch | None = None

    def _survey(self, only: str | None) -> Survey:
        if only is not None or not self.settings.resident:
            return super()._survey(only)
        watch = self._watch
        if watch is None or not watch.holds():
            started_ns = time.time_ns()
            self._watch = watch = Watch(self.root, super()._survey(None), started_ns)
        return watch.survey

    def open(self) -> Files:
        return Files(self.root, self.settings.max_filesize)

    def _listing(self) -> AbstractContextManager[Listing]:
        return listing_of(self.root, self.settings.no_ignore)

    def changed_paths(self, commit: str, survey: Survey, known: Mapping[str, str]) -> set[str]:
        git = git_for(self.root)
        blobs = changes.blobs_at(git, commit, survey.listing)
        added = {*survey.listing.tracked, *survey.listing.untracked, *survey.files} - blobs.keys()
        sparse = {path for path, skip in survey.skipped.items() if skip.reason == "sparse"}
        unknown = (path for path in sorted(blobs.keys() - sparse) if known.get(path) != blobs[path])
        with self.open() as files:
            return (added - sparse) | changes.changed_among(git, files, blobs, unknown)
