import random
from itertools import pairwise

import pytest

from semchan.text.chunks import MAX_CHUNK_CHARS, Chunking, chunk_text
from semchan.text.names import defined_names


@pytest.mark.parametrize("seed", range(40))
def test_chunks_are_bounded_true_and_lose_no_line(seed):
    rng = random.Random(seed)
    shapes = ["", "", "def f():", "    x = 1", "\x0c", "y" * 900, "ab " * 1500, "z" * 3990]
    lines = [rng.choice(shapes) for _ in range(rng.randint(1, 150))] + ["end"]
    size = rng.randint(1, 50)
    chunks = list(chunk_text("\n".join(lines), Chunking(size, rng.randrange(size))))
    covered = {}
    for chunk in chunks:
        assert chunk.end_line - chunk.start_line < size
        assert len(chunk.text) <= MAX_CHUNK_CHARS
        if chunk.column < 0:
            covered |= enumerate(chunk.text.split("\n"), chunk.start_line)
        else:
            start = covered.get(chunk.start_line, "")
            assert len(start) >= chunk.column
            covered[chunk.start_line] = start[: chunk.column] + chunk.text
    for number, line in enumerate(lines, 1):
        assert covered.get(number, "").strip() == line.strip()


def test_chunks_overlap_by_the_given_amount():
    chunks = list(chunk_text("x = 1\n" * 100, Chunking(20, 5)))
    assert {a.end_line - b.start_line + 1 for a, b in pairwise(chunks)} == {5}


def test_a_cut_falls_between_methods_and_the_next_chunk_knows_its_class():
    method = "    def {}(self):\n" + "        step()\n" * 8 + "\n"
    text = "class Gate:\n" + "".join(map(method.format, ["one", "two", "three"]))
    first, second = chunk_text(text, Chunking(25, 0))
    assert first.names == "Gate one two"
    assert (second.start_line, second.names, second.scope) == (22, "three", "Gate")


@pytest.mark.parametrize(
    "line",
    [
        "async def target(a):",
        "  def self.target",
        "class target:",
        "class Outer::target < Base",
        "func (s *Server) target(w Writer) {",
        "pub(crate) fn target<T>(x: T) {",
        "export default class target extends Base {",
        "    public static List<String> target(int a) {",
        "static int *target(void)",
        "  const target = async (a) => {",
        "  target(a, b) {",
        "target = 5",
        "#define target 1",
    ],
)
def test_definitions_are_found(line):
    assert [(d.line, d.name) for d in defined_names(f"\n{line}\n")] == [(2, "target")]


@pytest.mark.parametrize("line", ["  if (a) {", "  return make(a)", "  x = call(a);", "  call(a)"])
def test_statements_define_nothing(line):
    assert list(defined_names(line)) == []
