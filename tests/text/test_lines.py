import random

import pytest

from semchan.text import lines


@pytest.mark.parametrize("seed", range(20))
def test_the_lines_of_a_very_long_file_are_those_of_a_list(seed, monkeypatch):
    rng = random.Random(seed)
    text = "\n\n" + "".join(rng.choices("a密\n", k=rng.randrange(40)))
    listed = lines.split_lines(text)
    monkeypatch.setattr(lines, "_MOST_LISTED", 1)
    monkeypatch.setattr(lines, "_LINES_AT_ONCE", 3)
    packed = lines.split_lines(text)
    assert not isinstance(packed, list)
    assert (list(packed), len(packed), packed[-1]) == (listed, len(listed), listed[-1])
    for _ in range(30):
        part = slice(rng.randint(-20, 20), rng.choice([None, rng.randint(-20, 20)]))
        assert packed[part] == listed[part]
