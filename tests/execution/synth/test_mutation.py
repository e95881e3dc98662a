import ast
from collections import defaultdict

from blastradius.execution.synth.mutation import Mutator
from blastradius.execution.synth.probes import Probe

AWKWARD = [
    Probe("f(-1 ** 2, *rest, key=a or b, **{'k': [1, (2,)], **more})", ("rest = [x[1:2], {3}, b'q', None]",)),
    Probe(
        "f([n + 1 for n in (1.5, 2) if n], f'{a!r}x', lambda v=1: v * 2)[0].real", ("a: int = 1", "a += 2")
    ),
]


def test_every_variant_is_python():
    literals = defaultdict(list, {int: [0, -1], float: [-0.5], str: ["", "'\"\n"], bytes: [b""]})
    mutator = Mutator(literals, [("option", "True")], {})
    corpus = list(AWKWARD)
    for _ in range(400):
        corpus.append(mutator.at_random(corpus))
    corpus += [variant for probe in AWKWARD for variant in mutator.at_edges(probe)]
    assert all(isinstance(ast.parse(probe.code).body[-1], ast.Expr) for probe in corpus)
    assert len(set(corpus)) > 200
