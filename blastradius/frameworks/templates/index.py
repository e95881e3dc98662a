"""The templates of one revision: by the words that they spell, and by which includes which."""

import re
from collections.abc import Iterable

from blastradius.frameworks.templates.django_reader import absolute_name, read_django
from blastradius.frameworks.templates.jinja_reader import read_jinja
from blastradius.frameworks.templates.locations import (
    is_template,
    template_names,
    template_paths,
    templates_named,
)
from blastradius.frameworks.templates.outline import Engine, Inclusion, Template
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text, file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing

_ONLY_DJANGO = r"""\{%\s*(?:load|url|csrf_token|comment|empty)\b"""
_ONLY_JINJA = r"\{%-|\{%\s*(?:set|macro|from|import)\s|\{\{-?\s*[\w.]+\("


@memoized
def template_at(program: Program, path: str) -> Template:
    """Empty if the revision has no such file. One that does not parse is noted as unreadable."""
    text = file_text(program, path)
    template = (read_django if _engine_of(program, path, text) == "django" else read_jinja)(path, text)
    if template.problem:
        program.files.unreadable[path] = template.problem
    return template


@memoized
def template_texts(program: Program) -> dict[str, str]:
    """The text of each template, by path."""
    return file_texts(program, template_paths(program))


def paths_spelling(program: Program, words: Iterable[str]) -> list[str]:
    """The templates whose text has one of the words, and not as a part of a longer one."""
    return sorted({path for word in words for path in _paths_spelling(program, word)})


@memoized
def _paths_spelling(program: Program, word: str) -> list[str]:
    # A pattern that starts with fixed text is searched for far faster, so what precedes it is tested last.
    spelled = re.escape(word)
    whole = re.compile(rf"{spelled}(?!\w)" + (rf"(?<!\w{spelled})" if word[:1].isalnum() else ""))
    return [path for path, text in template_texts(program).items() if word in text and whole.search(text)]


def name_included(program: Program, inclusion: Inclusion) -> str:
    """The name that the loader is asked for."""
    name = inclusion.name.text.partition("#")[0]  # what follows names a partial
    own_names = template_names(program, inclusion.name.span.path) if name.startswith(".") else []
    return absolute_name(name, own_names[0]) if own_names else name


def included_by(program: Program, inclusion: Inclusion) -> list[Template]:
    """The project's templates that the tag may load."""
    holder = inclusion.name.span.path
    return [
        template_at(program, path)
        for path in templates_named(program, name_included(program, inclusion))
        if path != holder and is_template(program, path) and not program.layout.are_apart(path, holder)
    ]


def possible_includers(program: Program, path: str) -> list[str]:
    """The templates that spell the file's name, none of them parsed."""
    spellings = [*template_names(program, path), f"./{path.rpartition('/')[2]}"]
    return [other for other in paths_spelling(program, spellings) if other != path]


@memoized
def inclusions_of(program: Program, path: str) -> list[Inclusion]:
    """The tags of other templates that load this one."""
    names = template_names(program, path)
    return [
        inclusion
        for other in possible_includers(program, path)
        for inclusion in template_at(program, other).inclusions
        if name_included(program, inclusion) in names and not program.layout.are_apart(path, other)
    ]


def _engine_of(program: Program, path: str, text: str) -> Engine:
    if "/jinja2/" in f"/{path}" or path.endswith((".jinja", ".jinja2", ".j2")):
        return "jinja"
    has_jinja = source_containing(program, "flask", "quart", "jinja2", "Jinja2Templates", "aiohttp_jinja2")
    if not has_jinja or re.search(_ONLY_DJANGO, text):
        return "django"
    is_site = source_containing(program, "urlpatterns", "INSTALLED_APPS")
    return "django" if is_site and not re.search(_ONLY_JINJA, text) else "jinja"
