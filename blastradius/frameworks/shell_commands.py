"""The commands that Procfiles, Dockerfiles, scripts, workflows and compose files run, word by word."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import texts_named
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import Span

COMMAND_FILES = (
    r"Procfile.*|.*(Docker|Container)file.*|[Mm]akefile|[Jj]ustfile|.*crontab|"
    r".*\.(ya?ml|sh|service|cron)|(tox|supervisord?|uwsgi)\.(ini|conf)"
)
_TOKEN = re.compile(
    r"""(?P<comment>(?<!\S)\#[^\n]*)|(?P<joint>\\\n)|(?P<end>[;&|<>\n`]|(?<!\S)\(|\)(?!\S))|"""
    r"""(?P<word>(?:\$\{\{[^}\n]*\}\}|\$\([^)\n]*\)|"[^"\n]*"|'[^'\n]*'|[^\s;&|<>`\[\],"'\\])+)"""
)
_RUNNING_KEYS = frozenset(
    "run command cmd entrypoint args script before_script after_script commands shell startcommand".split()
)


class Word(NamedTuple):
    text: str
    span: Span

    @property
    def is_computed(self) -> bool:
        return any(mark in self.text for mark in "${…")


@memoized
def command_files(program: Program) -> dict[str, str]:
    """The text of each file that may hold commands."""
    return texts_named(program, COMMAND_FILES)


def files_running(program: Program, words: Iterable[str]) -> list[str]:
    """Those of `command_files` that spell one of the words."""
    wanted = set(words)
    return (
        [path for path, text in command_files(program).items() if any(word in text for word in wanted)]
        if wanted
        else []
    )


@memoized
def commands_in(program: Program, path: str) -> list[list[Word]]:
    """Each command of the file. One that is quoted within another is listed too."""
    text = command_files(program).get(path, "")
    if not path.endswith((".yml", ".yaml")):
        return list(_commands(text, path, 1, 1))
    if not re.search(r"python|manage\.py|django-admin| --\w", text):
        return []
    from blastradius.semantic.yaml_files import yaml_scalars

    scalars = [
        one for one in yaml_scalars(program, path) or () if one.keys and one.keys[-1].lower() in _RUNNING_KEYS
    ]
    lines, found = text.split("\n"), []
    for _, group in groupby(scalars, lambda scalar: scalar.mappings):
        items = list(group)
        is_one_command = len(items) > 1 and " " not in items[0].text
        sources = [" ".join(item.text for item in items)] if is_one_command else [item.text for item in items]
        for source, item in zip(sources, items, strict=False):
            found += _located(list(_commands(source, path, 1, 1)), lines, item.line)
    return found


def _commands(text: str, path: str, line: int, column: int) -> Iterator[list[Word]]:
    words: list[Word] = []
    line_start = 1 - column
    for token in _TOKEN.finditer(text):
        if word := token["word"]:
            at = token.start() - line_start + 1
            if len(word) > 1 and word[0] == word[-1] and word[0] in "\"'":
                word, at = word[1:-1], at + 1
                if " " in word:
                    yield from _commands(word, path, line, at)
            words.append(Word(word, Span(path, line, at, line, at + len(word))))
        elif token["end"] and words:
            yield words
            words = []
        if token[0].endswith("\n"):
            line, line_start = line + 1, token.end()
    if words:
        yield words


def _located(commands: list[list[Word]], lines: list[str], line: int) -> list[list[Word]]:
    """YAML folds and indents its text, so each word is looked up in the file, from the one before it on."""
    places, column = {}, 0
    for word in sorted((word for command in commands for word in command), key=lambda word: word.span):
        # The next word is on this line, or a few blank and comment lines below.
        for number in range(line, min(line + 20, len(lines)) + 1):
            written = "" if lines[number - 1].lstrip().startswith("#") else lines[number - 1]
            if (at := written.find(word.text, column if number == line else 0)) >= 0:
                line, column = number, at + (0 if " " in word.text else len(word.text))
                places[word] = word._replace(
                    span=Span(word.span.path, line, at + 1, line, at + 1 + len(word.text))
                )
                break
        else:
            places[word] = Word("…", Span(word.span.path, line, 1, line, 1))
    return [[places[word] for word in command] for command in commands]
