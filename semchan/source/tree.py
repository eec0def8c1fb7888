"""A Tree lists and reads the files of one repository or plain folder. Nothing else opens them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager

from semchan.settings import Settings
from semchan.source import changes
from semchan.source.files import Files, Reader
from semchan.source.git import git_for
from semchan.source.listing import Listing, listing_of
from semchan.source.ranges import RevisionRange
from semchan.source.survey import Named, Survey, survey_files


class Tree(ABC):
    revision: str | None = None
    """The commit whose files these are, if they are not those on disk."""

    def __init__(self, root: str, settings: Settings, named: Named | None = None) -> None:
        self.root = root
        self.settings = settings
        self.named = named or Named()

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
        with self.open() as files:
            return survey_files(self._listing(), files, self.settings, self.named, only)

    def commit(self) -> str | None:
        return self.revision or changes.head_commit(self.root)

    def merge_base(self, revision: str, flag: str = "--changed") -> str:
        return changes.merge_base(self.root, revision, self.revision or "HEAD", flag)

    def diff_base(self, revisions: RevisionRange) -> str:
        if revisions.from_merge_base:
            return self.merge_base(revisions.base, "--diff")
        return changes.commit_id(self.root, revisions.base, "--diff")


class WorkTree(Tree):
    """The files on disk: those that git tracks, or all those of a plain folder."""

    def open(self) -> Files:
        return Files(self.root, self.settings.max_filesize)

    def _listing(self) -> AbstractContextManager[Listing]:
        return listing_of(self.root, self.settings.no_ignore)

    def changed_paths(self, commit: str, survey: Survey, known: Mapping[str, str]) -> set[str]:
        git = git_for(self.root)
        blobs = changes.blobs_at(git, commit, survey.listing)
        added = {*survey.listing.tracked, *survey.listing.untracked, *survey.files} - blobs.keys()
        # What a sparse checkout leaves out is known by its blob in git's index.
        sparse = {p: blob for p, blob in survey.listing.sparse.items() if p not in survey.files}
        edited = {path for path, blob in sparse.items() if blobs.get(path) != blob}
        unknown = (
            path for path in sorted(blobs.keys() - sparse.keys()) if known.get(path) != blobs[path]
        )
        with self.open() as files:
            return added | edited | changes.changed_among(git, files, blobs, unknown)
