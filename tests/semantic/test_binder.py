"""The binder against Python itself, on random signatures and calls."""

import ast
import random
from itertools import combinations

import pytest

from blastradius.diff.contracts import SignatureDiff
from blastradius.syntax.signatures import Arguments, Signature

NAMES = "abcde"


def random_parameters(rng):
    names = rng.sample(NAMES, rng.randint(0, len(NAMES)))
    only, ordinary = sorted(rng.randint(0, len(names)) for _ in range(2))
    first_default = rng.randint(0, ordinary)
    parts = [f"{name}=None" if at >= first_default else name for at, name in enumerate(names[:ordinary])]
    if only:
        parts.insert(only, "/")
    if rng.random() < 0.3:
        parts.append("*rest")
    elif names[ordinary:]:
        parts.append("*")
    parts += [name + rng.choice(["", "=None"]) for name in names[ordinary:]]
    return ", ".join(parts + ["**more"] * (rng.random() < 0.3))


def random_arguments(rng):
    keywords = rng.sample(NAMES, rng.randint(0, 3))
    return [str(it) for it in range(rng.randint(0, 4))], [f"{name}='{name}'" for name in keywords]


def define(parameters):
    source, namespace = f"def f({parameters}): return locals()", {}
    exec(source, namespace)
    return Signature.of(ast.parse(source).body[0]), namespace["f"]


def parsed(*arguments):
    return Arguments.of(ast.parse(f"f({', '.join(arguments)})", mode="eval").body)


def really_called(function, *arguments):
    try:
        return eval(f"f({', '.join(arguments)})", {"f": function})
    except TypeError:
        return None


@pytest.mark.parametrize("seed", range(4))
def test_a_call_binds_exactly_as_in_python(seed):
    rng, fitting = random.Random(seed), 0
    for _ in range(1000):
        signature, function = define(random_parameters(rng))
        positional, keywords = random_arguments(rng)
        bound = signature.bind(parsed(*positional, *keywords))
        real = really_called(function, *positional, *keywords)
        assert bound.fits == (real is not None), (signature.text(), positional, keywords)
        if bound.fits:
            fitting += 1
            passed = {name: value for name, value in real.items() if name in NAMES and value is not None}
            assert {name: node.value for name, node in bound.given.items()} == passed
    assert 50 < fitting < 950


@pytest.mark.parametrize("seed", range(2))
def test_an_unpacking_call_is_faulted_only_if_no_content_could_save_it(seed):
    rng = random.Random(seed)
    for _ in range(150):
        signature, function = define(random_parameters(rng))
        positional, keywords = random_arguments(rng)
        at, (stars, double_stars) = rng.randint(0, len(positional)), rng.choice([(1, 0), (0, 1), (1, 1)])
        written = [
            *positional[:at],
            *["*items"] * stars,
            *positional[at:],
            *keywords,
            *["**named"] * double_stars,
        ]
        free = [name for name in NAMES * double_stars if f"{name}='{name}'" not in keywords]
        can_fit = any(
            really_called(function, *positional, *["0"] * count, *keywords, *(f"{it}=0" for it in extra))
            is not None
            for count in range(len(NAMES) * stars + 1)
            for size in range(len(free) + 1)
            for extra in combinations(free, size)
        )
        assert signature.bind(parsed(*written)).fits or not can_fit, (signature.text(), written)


def test_a_change_that_is_called_harmless_breaks_no_call():
    rng, harmless = random.Random(0), 0
    for _ in range(3000):
        (old, before), (new, after) = define(random_parameters(rng)), define(random_parameters(rng))
        if SignatureDiff.between(old, new).may_break_calls:
            continue
        harmless += 1
        for positional, keywords in (random_arguments(rng) for _ in range(30)):
            if really_called(before, *positional, *keywords) is not None:
                assert really_called(after, *positional, *keywords) is not None, (old.text(), new.text())
    assert harmless > 20


def test_the_text_of_a_signature_defines_the_same_signature():
    rng = random.Random(0)
    for parameters in (random_parameters(rng) for _ in range(300)):
        assert define(parameters)[0].text() == f"({parameters})"
