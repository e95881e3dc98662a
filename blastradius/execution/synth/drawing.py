"""Draws calls from a function's annotations with Hypothesis: source text, never objects."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.conjecture import providers

from blastradius.execution.synth.edits import Literal
from blastradius.execution.synth.probes import Environment, Origin, Probe
from blastradius.execution.synth.seed_values import Fragment, SeedValues
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.synth.usage import Shape, shape_from_usage

T = TypeVar("T")
Sources = st.SearchStrategy[str]

_LETTERS = "abcXYZ019 _-.,:'é"
_MOST_ITEMS = 3


def confine_hypothesis(scratch: Path) -> None:
    # It would make a folder in the working directory, which is the user's.
    set_hypothesis_home_dir(scratch / "hypothesis")
    # Where we are not in site-packages, it would parse all our modules and draw their constants as inputs.
    vars(providers)["is_local_module_file"] = lambda _: False


def draw(strategy: st.SearchStrategy[T], count: int) -> list[T]:
    drawn: list[T] = []

    @seed(0)
    @settings(
        database=None,
        max_examples=count,
        phases=[Phase.generate],
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(example: T) -> None:
        drawn.append(example)

    collect()
    return drawn


class Drawer:
    """`callee` is the guest's description of the target."""

    def __init__(self, target: SynthTarget, callee: Mapping[str, Any], seed_values: SeedValues) -> None:
        self._callee = callee
        self._seed_values = seed_values
        self._literals = seed_values.literals_for(target)
        self.imports = {"SimpleNamespace": "from types import SimpleNamespace", **callee["imports"]}
        self._parameters = [dict(param) for param in callee["parameters"]]
        for parameter in self._parameters:
            if parameter["shape"]["kind"] == "unknown" and target.symbol.function:
                parameter["shape"] = shape_from_usage(target.symbol.function, parameter["name"])

    def options(self) -> list[tuple[str, str]]:
        """Values for the parameters that a call may leave out."""
        optional = [parameter for parameter in self._parameters if not parameter["required"]]
        pairs = [st.tuples(st.just(param["name"]), self._sources(param["shape"])) for param in optional]
        return draw(st.one_of(pairs), 20) if pairs else []

    def probes(self, count: int, fixed: Mapping[str, str], origin: Origin) -> list[Probe]:
        """Calls that pass the `fixed` sources, and drawn values for the other parameters."""
        arguments = [
            st.just(Fragment(fixed[parameter["name"]]))
            if parameter["name"] in fixed
            else self._argument(parameter)
            for parameter in self._parameters
        ]
        receiver = self._callee["receiver"]
        calls = st.tuples(
            self._fragments(receiver, "") if receiver else st.none(),
            st.tuples(*arguments),
            st.sampled_from(self._seed_values.environments),
        )
        return [self._probe(on, passed, variables, origin) for on, passed, variables in draw(calls, count)]

    def _argument(self, parameter: Mapping[str, Any]) -> st.SearchStrategy[Fragment | None]:
        fragments = self._fragments(parameter["shape"], parameter["name"])
        return fragments if parameter["required"] else st.none() | fragments

    def _fragments(self, shape: Shape, name: str) -> st.SearchStrategy[Fragment]:
        known = self._seed_values.known.get(shape.get("name", "")) or self._seed_values.known.get(name)
        made = self._sources(shape).map(Fragment)
        if not known:
            return made
        return st.sampled_from(known) if shape["kind"] == "unknown" else st.sampled_from(known) | made

    def _probe(
        self,
        receiver: Fragment | None,
        arguments: tuple[Fragment | None, ...],
        variables: Environment,
        origin: Origin,
    ) -> Probe:
        fragments = [fragment for fragment in (receiver, *arguments) if fragment]
        setup = [line for lines in dict.fromkeys(fragment.setup for fragment in fragments) for line in lines]
        if receiver and receiver.source != self._callee["variable"]:
            setup.append(f"{self._callee['variable']} = {receiver.source}")
        imports = {
            name: line for fragment in fragments for name, line in fragment.imports.items()
        } | self.imports
        passed = _argument_list(
            self._parameters, [argument.source if argument else None for argument in arguments]
        )
        call = self._callee["prefix"] + (f"({passed})" if self._callee["is_called"] else "")
        return Probe(call, tuple(setup), variables, imports, origin)

    def _sources(self, shape: Shape) -> Sources:
        parts = [self._sources(part) for part in shape.get("of", ())]
        match shape["kind"]:
            case "choice":
                return st.sampled_from(shape["sources"] or ["None"])
            case "union":
                return st.one_of(parts)
            case "list":
                form = f"{shape['wrapper']}([{{}}])" if shape.get("wrapper") else "[{}]"
                return st.lists(parts[0], max_size=_MOST_ITEMS).map(
                    lambda items: form.format(", ".join(items))
                )
            case "tuple":
                return st.tuples(*parts).map(lambda items: f"({''.join(f'{item}, ' for item in items)})")
            case "dict":
                return st.dictionaries(parts[0], parts[1], max_size=_MOST_ITEMS).map(_dict_source)
            case "keys":
                values = {repr(key): self._named(key, inner) for key, inner in shape["keys"].items()}
                return st.fixed_dictionaries(values).map(_dict_source)
            case "attributes":
                fields = [
                    {"name": key, "required": True, "shape": inner} for key, inner in shape["keys"].items()
                ]
                return self._objects("SimpleNamespace", fields)
            case "object":
                return self._objects(shape["name"], shape["parameters"])
        return self._scalars(shape["kind"])

    def _named(self, name: str, shape: Shape) -> Sources:
        """Nested values take only what is known and stands alone."""
        known = [
            fragment.source
            for fragment in self._seed_values.known.get(name, ())
            if not fragment.setup and "(" not in fragment.source
        ]
        return st.sampled_from(known) | self._sources(shape) if known else self._sources(shape)

    def _objects(self, name: str, parameters: list[dict[str, Any]]) -> Sources:
        values = (
            self._named(parameter["name"], parameter["shape"])
            | (st.nothing() if parameter["required"] else st.none())
            for parameter in parameters
        )
        return st.tuples(*values).map(lambda drawn: f"{name}({_argument_list(parameters, list(drawn))})")

    def _scalars(self, kind: str) -> Sources:
        def mixed(of: type, strategy: st.SearchStrategy[Literal]) -> Sources:
            return (st.sampled_from(self._literals[of]) | strategy).map(repr)

        days = st.tuples(st.integers(2023, 2025), st.integers(1, 12), st.integers(1, 28))
        scalars = {
            "bool": st.booleans().map(repr),
            "int": mixed(int, st.integers(-20, 200)),
            "float": mixed(float, st.integers(-2000, 20000).map(lambda cents: cents / 100)),
            "str": mixed(str, st.text(_LETTERS, max_size=12)),
            "bytes": mixed(bytes, st.binary(max_size=8)),
            "date": days.map("date{}".format),
            "datetime": days.map("datetime{}".format),
            "timedelta": st.integers(-100, 10**6).map("timedelta(seconds={})".format),
        }
        scalars["Decimal"] = scalars["float"].map("Decimal({!r})".format)
        return scalars.get(kind, scalars["int"] | scalars["str"])


def _argument_list(parameters: list[dict[str, Any]], sources: list[str | None]) -> str:
    pairs = zip(parameters, sources, strict=True)
    return ", ".join(
        source if param.get("positional") else f"{param['name']}={source}"
        for param, source in pairs
        if source
    )


def _dict_source(items: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in items.items()) + "}"
