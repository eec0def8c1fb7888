"""Make the built-in model from the pinned packages."""

import argparse
import time
from pathlib import Path

from semchan.embed.features import Vocabulary
from semchan.embed.table import TABLE_PATH, read_table, write_table
from tools.model.corpus import mine_corpus
from tools.model.teacher import Teacher
from tools.model.training import Bags, Lessons, train
from tools.model.vocabulary import choose_rows

# The teacher is the slow part, so it sees only the start of the shuffled corpus.
TAUGHT_DESCRIPTIONS = 400_000
TAUGHT_BODIES = 40_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=Path, required=True, help="where downloads are kept")
    parser.add_argument("--output", default=TABLE_PATH)
    arguments = parser.parse_args()
    started = time.monotonic()

    def log(message: str) -> None:
        print(f"{time.monotonic() - started:5.0f} s  {message}", flush=True)

    corpus = mine_corpus(arguments.packages)
    log(f"mined {len(corpus):,} pairs")
    teacher = Teacher()
    names = choose_rows(corpus, teacher.whole_words())
    vocabulary = Vocabulary({name: row for row, name in enumerate(names)})
    descriptions = Bags.of(vocabulary.rows_of(pair.description) for pair in corpus)
    code = Bags.of(vocabulary.rows_of(pair.code) for pair in corpus)
    log(f"chose {len(names):,} words")
    lessons = Lessons(
        teacher.encode(names),
        teacher.encode([pair.description for pair in corpus[:TAUGHT_DESCRIPTIONS]]),
        teacher.encode([pair.code for pair in corpus[:TAUGHT_BODIES]]),
    )
    log("asked the teacher")
    write_table(arguments.output, names, train(descriptions, code, lessons))
    log(f"wrote {arguments.output}, checksum {read_table(arguments.output).checksum}")


if __name__ == "__main__":
    main()
