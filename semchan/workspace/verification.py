"""Compare an index with its checksums, and each of its chunks with the file that it is from."""

from collections import Counter
from contextlib import closing, suppress
from functools import lru_cache

from semchan.errors import DamagedIndexError, TableError
from semchan.index.index import Snapshot
from semchan.index.plan import fitting_encodings
from semchan.source.content import searchable_text
from semchan.source.files import FileSkipped, Reader, blob_id
from semchan.text.chunks import is_part_of
from semchan.text.display import some_of
from semchan.text.lines import Lines, split_lines
from semchan.workspace.repository import Repository


def disagreements(repository: Repository) -> list[str]:
    """A message for each way in which the index is damaged or differs from the files.

    Files that were edited since the last update are not compared.
    """
    tree = repository.tree
    try:
        with (
            closing(repository.index.as_stored(repository.survey())) as snapshot,
            tree.open() as files,
        ):
            snapshot.check()
            wrong = _wrong_files(snapshot, files, tree.settings.encoding)
    except (DamagedIndexError, TableError) as error:
        return [f"{error}, in {repository.index_folder}; `semchan index` repairs it"]
    if not wrong:
        return []
    listed = some_of(repository.folder + path for path in wrong)
    return [f"the index disagrees with {listed}; `semchan index --rebuild` remakes it"]


def _wrong_files(snapshot: Snapshot, files: Reader, encoding: str) -> set[str]:
    records, listed = snapshot.meta.files, snapshot.survey.files
    paths = {record.id: path for path, record in records.items()}
    wrong: set[str] = set()

    @lru_cache(8)  # a file's chunks are stored together
    def lines_of(path: str) -> Lines | None:
        record = records[path]
        if path in listed and record.encoding in fitting_encodings(encoding):
            with suppress(FileSkipped):
                data, stamp = files.read(path)
                if blob_id(data) == record.sha1:
                    return split_lines(searchable_text(data, listed[path].type, encoding).text)
                if stamp and stamp == record.stamp:
                    wrong.add(path)
        return None

    counts: Counter[str] = Counter()
    for file_id, chunk in snapshot.store.chunks():
        if (path := paths.get(file_id)) is None:
            raise DamagedIndexError("the table has a chunk of no file")
        counts[path] += 1
        lines = lines_of(path)
        if lines is not None and not is_part_of(lines, chunk.start_line, chunk.column, chunk.text):
            wrong.add(path)
    return wrong | {path for path, record in records.items() if record.chunks != counts[path]}
