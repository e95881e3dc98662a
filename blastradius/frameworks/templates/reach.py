"""From a template to the Python code that renders it, and from Python code to the templates that use it."""

import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from blastradius.frameworks.templates.index import inclusions_of, paths_spelling, template_at
from blastradius.frameworks.templates.locations import template_names
from blastradius.frameworks.templates.renders import Render, renders_of
from blastradius.model.limits import NO_LIMIT
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_modules


class Reach(NamedTuple):
    renders: list[Render]
    # The templates that are rendered by no code that we see, or also under a computed name.
    untraced: list[str]
    # How many templates a limit left out.
    unsearched: int


def reach_of(program: Program, path: str, most_templates: int = NO_LIMIT) -> Reach:
    """The code that renders the template itself, or one that extends or includes it at any depth."""
    renders: list[Render] = []
    untraced: list[str] = []
    pending = [path]
    for at, current in enumerate(pending):
        if at >= most_templates:
            return Reach(renders, untraced, len(pending) - at)
        own = renders_of(program, current)
        holders = [inclusion.name.span.path for inclusion in inclusions_of(program, current)]
        renders += own
        pending += [holder for holder in dict.fromkeys(holders) if holder not in pending]
        if not (own or holders) or (most_templates == NO_LIMIT and _may_be_computed(program, current)):
            untraced.append(current)
    return Reach(renders, untraced, 0)


def _may_be_computed(program: Program, path: str) -> bool:
    """Whether some code puts a name together that starts as the template's does."""
    return any(any(_beginnings(program, name)) for name in template_names(program, path))


def _beginnings(program: Program, name: str) -> Iterator[bool]:
    first = re.split(r"\W", dirname(name) or name)[0]
    computed = rf"""["']({re.escape(first)}[-\w/]*)(?:\{{|%[s(]|["']\s*(?:\+|~|\|add))"""
    texts = [module.text for module in source_modules(program, first)]
    texts += [template_at(program, path).text for path in paths_spelling(program, [first])]
    return (name.startswith(start) for text in texts for start in re.findall(computed, text))
