"""Choose the table's rows: the corpus's commonest words, then the teacher's whole words."""

from collections import Counter
from collections.abc import Sequence

from semchan.text.words import Memo, token_words, tokens
from tools.model.pairs import Pair

CORPUS_WORDS = 28_000


def choose_rows(corpus: Sequence[Pair], teacher_words: Sequence[str]) -> list[str]:
    counts: Counter[str] = Counter()
    split = Memo(token_words)
    for pair in corpus:
        # A gloss defines a rare word more often than not.
        for text in (pair.description, pair.code * (pair.source != "gloss")):
            counts.update(set().union(*map(split.__getitem__, tokens(text))))
    usable = [word for word in counts if word.isascii() and (word.isalpha() or len(word) < 5)]
    usable.sort(key=lambda word: (-counts[word], word))
    return list(dict.fromkeys([*usable[:CORPUS_WORDS], *teacher_words]))
