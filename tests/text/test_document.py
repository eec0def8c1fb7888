import random

import pytest

from semchan.text.chunks import Chunking, chunk_text, join_chunks
from semchan.text.document import Document

SHAPES = ["class C {", "function f() {", "}", "} function g() {", "x();", "", "function h() {}"]


@pytest.mark.parametrize("seed", range(30))
def test_sections_cover_each_line_once_with_a_definition_that_holds_it(seed):
    document = Document("\n".join(random.Random(seed).choices(SHAPES, k=60)) + "\n", "js")
    numbers = []
    for start, end, definition in document.sections(1, 99):
        for number in range(start, end + 1):
            numbers.append(number)
            around = [d for d in document.definitions if d.start_line <= number <= d.end_line]
            assert definition == (around[-1] if around else None)
    assert numbers == list(range(1, 61))


@pytest.mark.parametrize("seed", range(10))
def test_chunks_join_into_their_text(seed):
    lines = random.Random(seed).choices(["", "a = 1", "    b()", "ab " * 3000], k=80)
    text = "\n".join([*lines, "end\n"])
    assert join_chunks(chunk_text(text, Chunking(7, 2))) == text
