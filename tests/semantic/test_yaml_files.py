import pytest

from blastradius.semantic.yaml_files import yaml_scalars
from tests.cases import programs, snapshot


def read(text):
    (head,) = programs(snapshot({"a.yml": text}))
    return yaml_scalars(head, "a.yml"), head.unparsed


def test_values_keep_their_keys_and_lines():
    found, _ = read("on: {A: 1}\nsteps:\n  - run: |\n      pytest\n---\n- !Ref last\n")
    assert [scalar[:4] for scalar in found] == [
        (("on", "A"), "1", 1, 1),
        (("steps", "run"), "pytest\n", 4, 3),
        ((), "last", 6, 1),
    ]


def test_aliases_do_not_multiply():
    levels = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(60))
    assert len(read(f"k0: &k0 [x, *k0]\n{levels}")[0]) == 1


@pytest.mark.parametrize("text", ["a: [", "[" * 1000, "a: \0"], ids=["open", "deep", "null"])
def test_a_file_that_does_not_parse_is_recorded(text):
    assert read(text) == (None, {"a.yml"})
