"""A Tree lists and reads the files of one repository or plain folder. Nothing else opens them."""

from collections.abc import Callable, Mapping

from semchan.settings import Settings
from semchan.source import changes
from semchan.source.files import Files
from semchan.source.git import git_for
from semchan.source.listing import listing_of
from semchan.source.survey import Survey, survey_files


class Tree:
    def __init__(self, root: str, settings: Settings) -> None:
        self.root = root
        self.settings = settings
        self.prefetched: Callable[[], Survey | None] | None = None
        """If set, it supplies the next survey."""

    def open(self) -> Files:
        return Files(self.root, self.settings.max_filesize)

    def survey(self, only: str | None = None) -> Survey:
        """Which files a search covers now. With `only`, the verdict on that one path."""
        if only is None and self.prefetched:
            collect, self.prefetched = self.prefetched, None
            if survey := collect():
                return survey
        with self.open() as files:
            return survey_files(listing_of(self.root), files, self.settings, only)

    def commit(self) -> str | None:
        return changes.head_commit(self.root)

    def merge_base(self, revision: str) -> str:
        return changes.merge_base(self.root, revision)

    def changed_paths(self, commit: str, survey: Survey, known: Mapping[str, str]) -> set[str]:
        """The paths, searched or not, whose content is not what the commit has.

        `known` gives the blob ids of files that need not be read again.
        """
        blobs = changes.blobs_at(git_for(self.root), commit, survey.listing)
        paths = {*blobs, *survey.listing.tracked, *survey.listing.untracked}
        paths -= {path for path, skip in survey.skipped.items() if skip.reason == "sparse"}
        with self.open() as files:
            return {p for p in sorted(paths) if changes.differs(files, p, blobs.get(p), known)}
