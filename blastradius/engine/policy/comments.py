"""Reads the `# blastradius: ignore[pattern, ...] reason` comments of one file."""

import io
import posixpath
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from blastradius.engine.policy.files import text_of
from blastradius.model.report import Finding

_DIRECTIVE = re.compile(r"#\s*blastradius\s*:\s*ignore\b(?:\s*\[([^\]]*)\])?(.*)")
_PYTHON_SUFFIXES = (".py", ".pyi", ".pyw")
_HASH_COMMENT_FILE = re.compile(
    r"(.*\.)?(toml|cfg|ini|conf|ya?ml|sh|bash|mk|tf|properties|coveragerc|envrc)"
    r"|(.*\.)?(env|dockerfile|containerfile|makefile|procfile|justfile)([.-](?!md$|rst$).*)?",
    re.IGNORECASE,
)
_BEFORE_HASH_COMMENT = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|'[^']*+'|[^#]|(?<=\S)#)*+""")


@dataclass(frozen=True)
class Ignore:
    """`scope`, and the words of its statement and of its line, say what the comment is about."""

    path: str
    line: int
    last_line: int
    patterns: tuple[str, ...]
    reason: str
    scope: str
    statement_words: tuple[str, ...]
    line_words: tuple[str, ...]

    def covers(self, finding: Finding) -> bool:
        return (
            finding.pattern in self.patterns
            and self.line <= max(finding.line, finding.end_line)
            and finding.line <= self.last_line
        )


@dataclass
class _Statement:
    """A logical line, its decorators, and the comments in it or directly above it."""

    code: list[str] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    first_lines: list[int] = field(default_factory=list)


def can_hold_comments(path: str) -> bool:
    return path.endswith(_PYTHON_SUFFIXES) or bool(_HASH_COMMENT_FILE.fullmatch(posixpath.basename(path)))


def ignores_in(path: str, content: bytes, directive: re.Pattern[str] = _DIRECTIVE) -> list[Ignore]:
    """The file's comments of one form, whose two groups are the patterns and the reason."""
    if b"ignore" not in content:
        return []
    is_python = path.endswith(_PYTHON_SUFFIXES)
    text = _python_text(content) if is_python else text_of(content)
    if not directive.search(text):
        return []
    lines = text.split("\n")
    ignores = []
    scope = ""
    for statement in _python_statements(text) if is_python else _plain_statements(lines):
        for keyword in {"class", "def"}.intersection(statement.code[:-1]):
            scope = statement.code[statement.code.index(keyword) + 1]
        for line, comment in statement.comments.items():
            if found := directive.search(comment):
                patterns = tuple(re.findall(r"[^,\s]+", found[1] or ""))
                last_line = _last_line_covered(lines, line, statement)
                code_line = lines[last_line - 1].removesuffix(statement.comments.get(last_line, ""))
                about = scope, _words(" ".join(statement.code)), _words(code_line)
                ignores.append(Ignore(path, line, last_line, patterns, found[2].strip(" \t:-"), *about))
    return ignores


def _words(code: str) -> tuple[str, ...]:
    """What a formatter leaves as it is."""
    return tuple(re.findall(r"\w+", code))


def _last_line_covered(lines: list[str], line: int, statement: _Statement) -> int:
    """A comment alone on its line reaches past further comments, and past decorators to the `def`."""
    last = line
    while last < len(lines) and lines[last - 1].lstrip().startswith("#"):
        last += 1
    return statement.first_lines[-1] if last > line and last in statement.first_lines else last


def _python_text(content: bytes) -> str:
    with suppress(SyntaxError, UnicodeError, LookupError):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        content = content.decode(encoding).encode()
    return text_of(content)


def _python_statements(text: str) -> Iterator[_Statement]:
    statement = _Statement()
    opener = ""
    with suppress(tokenize.TokenError, SyntaxError):  # the comments before a syntax error still count
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                statement.comments[token.start[0]] = token.string
            elif token.type == tokenize.NEWLINE:
                if opener != "@":
                    yield statement
                    statement = _Statement()
                opener = ""
            elif token.string.strip():
                statement.code.append(token.string)
                if not opener:
                    opener = token.string
                    statement.first_lines.append(token.start[0])
    yield statement


def _plain_statements(lines: list[str]) -> Iterator[_Statement]:
    statement = _Statement()
    for number, line in enumerate(lines, 1):
        before = _BEFORE_HASH_COMMENT.match(line)
        code = before[0] if before else line
        statement.comments[number] = line[len(code) :]
        if code.strip():
            statement.code.append(code)
            yield statement
            statement = _Statement()
    yield statement
