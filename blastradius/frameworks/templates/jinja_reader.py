"""Reads a template in Jinja's language. Unlike Jinja's parser, its lexer takes the tags of any extension."""

from typing import Literal, NamedTuple

from blastradius.frameworks.templates.outline import Inclusion, Invocation, Local, Nesting, Template, Word
from blastradius.semantic.constants import HOLE

_NOT_VARIABLES = set("and or not in is if else recursive true false none True False None".split())
_FOR_ABSENT_VALUES = ("default", "d")
_KEEP_ITEMS = ("sort", "reverse", "list", "unique", "selectattr", "rejectattr")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


class _Token(NamedTuple):
    kind: str
    text: str
    offset: int


_END = _Token("end", "", 0)


def read_jinja(path: str, text: str) -> Template:
    """The outline of the template, as far as it can be read."""
    from jinja2 import Environment, TemplateSyntaxError

    text = text.replace("\r", " ")
    template = Template(path, text, "jinja")
    reader, markup, offset = _Reader(template), [HOLE] * len(text), 0
    tokens: list[_Token] = []
    try:
        for _, kind, value in Environment().lex(text):
            start = text.find(value, offset)
            offset = start + len(value)
            if kind == "data":
                markup[start:offset] = value
            elif kind.endswith("_begin"):
                tokens = []
            elif kind == "block_end" and tokens:
                reader.statement(tokens[0].text, tokens[1:])
            elif kind == "variable_end":
                reader.expression(tokens)
            elif kind != "whitespace":
                tokens.append(_Token(kind, value, start))
    except TemplateSyntaxError as error:
        template.problem = f"the template was read only up to line {error.lineno}: {error.message}"
    template.find_addresses("".join(markup))
    return template


class _Reader:
    def __init__(self, template: Template) -> None:
        self._template = template
        self._nesting = Nesting(template)

    def statement(self, tag: str, given: list[_Token]) -> None:
        nesting, texts = self._nesting, [token.text for token in given]
        if tag.startswith("end"):
            nesting.close(tag[3:])
        elif tag in ("if", "elif"):
            earlier = len(self._template.reads)
            self.expression(given, is_optional=True)
            if tag == "if":
                nesting.open(tag)
            nesting.note_tests(self._template.reads[earlier:])
        elif tag == "for" and "in" in texts:
            self._loop(_names(given[: texts.index("in")]), given[texts.index("in") + 1 :])
        elif tag == "set":
            at = texts.index("=") if "=" in texts else len(texts)
            value = self.expression(given[at + 1 :])
            nesting.assign(dict.fromkeys(_names(given[:at]), value if at == 1 else Local()))
        elif tag in ("with", "trans"):
            pairs = [part for part in _split(given) if part[1:] and part[1].text == "="]
            names = {part[0].text: self.expression(part[2:]) for part in pairs}
            nesting.open(tag)
            nesting.bind(names)
        elif tag in ("macro", "call"):
            nesting.assign(dict.fromkeys(texts[:1], Local()))
            nesting.open(tag)
            nesting.bind(dict.fromkeys(_names(given), Local()))
        elif tag == "block":
            nesting.open(tag, "".join(texts[:1]))
        elif tag in ("extends", "include", "import", "from"):
            self._inclusion(
                "extends" if tag == "extends" else "include" if tag == "include" else "import", given
            )
        elif tag in ("do", "print"):
            self.expression(given)

    def expression(self, tokens: list[_Token], is_optional: bool = False) -> Local:
        """Reads all that it holds. The answer says what it is, if it is a plain read."""
        texts = [token.text for token in tokens]
        is_optional |= "if" in texts or "or" in texts or "defined" in texts
        padded, whole = [*tokens, _END, _END], Local()
        for at, token in enumerate(tokens):
            before, after = padded[at - 1].text, padded[at + 1].text
            is_test = before == "is" or (before == "not" and padded[at - 2].text == "is")
            if token.kind != "name" or token.text in _NOT_VARIABLES or is_test or after == "=":
                continue
            if before == "|":
                applied = self._invocation("filter", self._word(token), _arguments(padded, at + 1))
                self._template.invocations.append(applied._replace(positional=applied.positional + 1))
            elif after == "(" and (token.text == "url_for" or before != "."):
                self._call(token, _arguments(padded, at + 1))
            elif before != ".":
                read, end = self._chain(padded, at, is_optional)
                whole = read if at == 0 and _keeps_items(padded, end) else whole
        return whole

    def _chain(self, tokens: list[_Token], at: int, is_optional: bool) -> tuple[Local, int]:
        words, called = [self._word(tokens[at])], []
        at += 1
        while tokens[at].text == "." and tokens[at + 1].kind == "name":
            words.append(self._word(tokens[at + 1]))
            at += 2
            if tokens[at].text == "(":
                called.append(len(words) - 1)
                at = _behind_brackets(tokens, at)
        has_default = tokens[at].text == "|" and tokens[at + 1].text in _FOR_ABSENT_VALUES
        return Local(self._nesting.read(words, is_optional or has_default, called)), at

    def _loop(self, names: list[str], given: list[_Token]) -> None:
        end = next((at for at, token in enumerate(given) if token.text in ("if", "recursive")), len(given))
        items = self.expression(given[:end])
        self._nesting.open("for")
        self._nesting.bind(dict.fromkeys(names, Local(items.source, True) if len(names) == 1 else Local()))
        self.expression(given[end + 1 :], is_optional=True)

    def _inclusion(self, kind: Literal["extends", "include", "import"], given: list[_Token]) -> None:
        nesting, texts = self._nesting, [token.text for token in given]
        if given and (not given[1:] or given[1].kind == "name") and (name := self._string(given[:1])):
            is_isolated = "without" in texts or (kind == "import" and "context" not in texts)
            scope = {} if is_isolated else nesting.scope
            self._template.inclusions.append(
                Inclusion(name, kind, scope, is_isolated, "missing" in texts, nesting.is_conditional)
            )
        if kind == "import":
            nesting.assign(dict.fromkeys(_names(given[1:]), Local()))

    def _call(self, function: _Token, arguments: list[list[_Token]]) -> None:
        name = self._string(arguments[0]) if arguments else None
        if function.text not in self._nesting.scope:
            self._template.invocations.append(self._invocation("function", self._word(function), arguments))
        if not name or function.text != "url_for":
            return
        if name.text.rpartition(".")[2] != "static":
            self._template.links.append(self._invocation("link", name, arguments[1:]))
        for given in arguments[1:] if name.text.endswith("static") else ():
            if given[0].text in ("filename", "path") and (file := self._string(given[2:])):
                self._template.static_files.append(file)

    def _invocation(
        self, kind: Literal["filter", "function", "link"], name: Word, arguments: list[list[_Token]]
    ) -> Invocation:
        keywords = tuple(given[0].text for given in arguments if given[1:] and given[1].text == "=")
        unpacks = any(given[0].text in ("*", "**") for given in arguments)
        return Invocation(kind, name, len(arguments) - len(keywords), keywords, unpacks)

    def _word(self, token: _Token) -> Word:
        return self._template.word(token.offset, token.text)

    def _string(self, tokens: list[_Token]) -> Word | None:
        is_string = len(tokens) == 1 and tokens[0].kind == "string" and len(tokens[0].text) > 2
        return self._template.word(tokens[0].offset + 1, tokens[0].text[1:-1]) if is_string else None


def _names(tokens: list[_Token]) -> list[str]:
    return [token.text for token in tokens if token.kind == "name"]


def _behind_brackets(tokens: list[_Token], opening: int) -> int:
    depth = 0
    for at in range(opening, len(tokens)):
        depth += (tokens[at].text in _OPENING) - (tokens[at].text in _CLOSING)
        if not depth:
            return at + 1
    return len(tokens) - 2


def _arguments(tokens: list[_Token], opening: int) -> list[list[_Token]]:
    is_call = tokens[opening].text == "("
    return _split(tokens[opening + 1 : _behind_brackets(tokens, opening) - 1]) if is_call else []


def _split(tokens: list[_Token]) -> list[list[_Token]]:
    """The parts between the commas that stand in no bracket."""
    parts: list[list[_Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token.text in _OPENING) - (token.text in _CLOSING)
        if token.text == "," and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def _keeps_items(tokens: list[_Token], at: int) -> bool:
    """Whether nothing follows but filters that only order or pick the items."""
    while tokens[at].text == "|" and tokens[at + 1].text in _KEEP_ITEMS:
        at = _behind_brackets(tokens, at + 2) if tokens[at + 2].text == "(" else at + 2
    return tokens[at] is _END
