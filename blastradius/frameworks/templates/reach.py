"""From a template to the Python code that renders it, and from Python code to the templates that use it."""

import re
from posixpath import dirname
from typing import NamedTuple

from blastradius.frameworks.templates.index import inclusions_of, paths_spelling
from blastradius.frameworks.templates.locations import template_names
from blastradius.frameworks.templates.renders import Render, renders_of
from blastradius.model.limits import NO_LIMIT
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_modules
from blastradius.syntax.symbols import Symbol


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
        if not (own or holders) or (most_templates == NO_LIMIT and _composers(program, current)):
            untraced.append(current)
    return Reach(renders, untraced, 0)


@memoized
def renderers(program: Program, path: str) -> list[Symbol]:
    """All the code that renders the template, also under a name that it puts together.

    Where a template on the way is rendered by nothing that we see, that template stands in the list.
    """
    found: list[Symbol] = []
    pending = [path]
    for current in pending:
        users = [render.user for render in renders_of(program, current)] + _composers(program, current)
        holders = [inclusion.name.span.path for inclusion in inclusions_of(program, current)]
        holders += [user.path for user in users if user.path not in program.files]
        pending += [holder for holder in dict.fromkeys(holders) if holder not in pending]
        found += [user for user in users if user.path in program.files]
        found += [] if users or holders else [program.files.any_file(current).scope]
    return list(dict.fromkeys(found))


def _composers(program: Program, path: str) -> list[Symbol]:
    """The code and the templates that put a name together which starts as the template's does."""
    return [
        symbol
        for name in template_names(program, path)
        for beginning, symbol in _beginnings(program, re.split(r"\W", dirname(name) or name)[0])
        if name.startswith(beginning)
    ]


@memoized
def _beginnings(program: Program, first: str) -> list[tuple[str, Symbol]]:
    computed = rf"""["']({re.escape(first)}[-\w/]*)(?:\{{|%[s(]|["']\s*(?:\+|~|\|add))"""
    files = [*source_modules(program, first), *map(program.files.any_file, paths_spelling(program, [first]))]
    return [
        (found[1], file.symbol_at(file.text.count("\n", 0, found.start()) + 1))
        for file in files
        for found in re.finditer(computed, file.text)
    ]
