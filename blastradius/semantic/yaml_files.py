"""YAML files as trees that know their lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program

_ACTION = r"(?<!\$)\{[{%][^{}\n]*[%}]\}"


class Scalar(NamedTuple):
    """A value of a YAML file, as text."""

    # The keys that lead to it, outermost first. An item of a list adds none.
    keys: tuple[str, ...]
    text: str
    # Where its text starts, and where the innermost key stands.
    line: int
    key_line: int
    # For each key, a number that tells the mapping which has it from the file's other mappings.
    mappings: tuple[int, ...]


@memoized
def yaml_scalars(program: Program, path: str) -> list[Scalar] | None:
    """The values of the file's documents, in order. None if it does not parse; the report says so."""
    # Helm and Ansible write YAML as templates.
    source = re.sub(rf"(?m)^ *{_ACTION} *$", "", file_text(program, path))
    try:
        # libyaml is left aside, since deep nesting overflows its stack.
        documents = list(yaml.compose_all(re.sub(_ACTION, "…", source), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError):
        program.unparsed.add(path)
        return None
    return list(_scalars(documents))


def _scalars(documents: list[yaml.Node]) -> Iterator[Scalar]:
    """An anchored list or mapping is read once, where it is written, so aliases cannot multiply the work."""
    seen: set[yaml.Node] = set()
    pending: list[tuple[yaml.Node, tuple[str, ...], int, tuple[int, ...]]]
    pending = [(node, (), 1, ()) for node in reversed(documents)]
    while pending:
        node, keys, key_line, mappings = pending.pop()
        if isinstance(node, yaml.ScalarNode):
            line = node.start_mark.line + 1 + (node.style in ("|", ">"))
            yield Scalar(keys, node.value, line, key_line, mappings)
        elif node not in seen:
            seen.add(node)
            for item in reversed(node.value):
                if isinstance(node, yaml.SequenceNode):
                    pending.append((item, keys, key_line, mappings))
                elif isinstance(item[0], yaml.ScalarNode):
                    within = (*mappings, node.start_mark.index)
                    pending.append((item[1], (*keys, item[0].value), item[0].start_mark.line + 1, within))
