"""Reads a template in Django's language. Unlike Django's parser, it needs no settings and loads no tag."""

import re
from posixpath import dirname, join, normpath

from blastradius.frameworks.templates.outline import (
    Inclusion,
    Invocation,
    Load,
    Local,
    Nesting,
    Template,
    Word,
)
from blastradius.semantic.constants import HOLE

# Tags, variables and comments end on their line. One that holds another opening is taken for text.
_TOKEN = re.compile(r"\{#(?:(?!\{#).)*?#\}|\{%((?:(?!\{%).)*?)%\}|\{\{((?:(?!\{\{).)*?)\}\}")
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_BIT = re.compile(rf"(?:{_STRING}|\S)+")
_OPERAND = rf"_\((?:{_STRING})\)|{_STRING}|[-+]?[\w.]+"
_FIRST_OPERAND = re.compile(rf"\s*({_OPERAND})")
_FILTER = re.compile(rf"\s*\|\s*(\w+)(?::({_OPERAND}))?")
_KEYWORD = re.compile(r"(\w+)=(?!=)")
_NOT_VARIABLES = {"and", "or", "not", "in", "is", "True", "False", "None"}
_TEXT_BLOCKS = ("comment", "verbatim")
_TRANSLATED_BLOCKS = ("blocktrans", "blocktranslate")
_FOR_ABSENT_VALUES = ("default", "default_if_none", "yesno")
_KEEP_ITEMS = ("slice", "dictsort", "dictsortreversed")
# Other tags may take a bare word for anything, so only what has a dot or a filter is read there.
_TAKE_VALUES = ("url", "static", "include", "extends", "widthratio", "trans", "translate")


def read_django(path: str, text: str) -> Template:
    """The outline of the template."""
    template = Template(path, text, "django")
    reader, closing_tag = _Reader(template), ""
    markup, done = [], 0
    for token in _TOKEN.finditer(text):
        markup += [
            HOLE * (token.start() - done) if closing_tag else text[done : token.start()],
            HOLE * len(token[0]),
        ]
        done = token.end()
        bits = [(token.start(1) + bit.start(), bit[0]) for bit in _BIT.finditer(token[1] or "")]
        tag = bits[0][1] if bits else ""
        if closing_tag:
            closing_tag = "" if tag == closing_tag else closing_tag
        elif tag in _TEXT_BLOCKS:
            closing_tag = f"end{tag}"
        elif bits:
            reader.tag(bits)
        elif token[2]:
            reader.value((token.start(2), token[2]))
    template.find_addresses("".join([*markup, text[done:]]))
    return template


def absolute_name(name: str, own_name: str) -> str:
    """A name that starts with `./` or `../` is relative to the template that holds it."""
    return normpath(join(dirname(own_name), name)) if name.startswith(("./", "../")) else name


# An offset, and the text there.
_Bit = tuple[int, str]


class _Reader:
    def __init__(self, template: Template) -> None:
        self._template = template
        self._nesting = Nesting(template)

    def value(self, bit: _Bit, is_optional: bool = False) -> Local:
        """Reads an operand and its filters."""
        offset, text = bit
        if not (operand := _FIRST_OPERAND.match(text)):
            return Local()
        filters, at = [], operand.end()
        while found := _FILTER.match(text, at):
            filters.append(found)
            at = found.end()
        if text[at:].strip():
            return Local()
        for found in filters:
            name = self._template.word(offset + found.start(1), found[1])
            self._template.invocations.append(Invocation("filter", name, 2 if found[2] else 1))
            self._variable((offset + found.start(2), found[2] or ""), is_optional)
        has_default = any(found[1] in _FOR_ABSENT_VALUES for found in filters)
        read = self._variable((offset + operand.start(1), operand[1]), is_optional or has_default)
        changes = [found[1] for found in filters if found[1] not in _KEEP_ITEMS]
        if changes in (["first"], ["last"]):
            return read._replace(is_item=True)
        return Local() if changes else read

    def tag(self, bits: list[_Bit]) -> None:
        (offset, tag), given = bits[0], bits[1:]
        nesting, texts = self._nesting, [text for _, text in given]
        if tag.startswith("end"):
            nesting.close(tag[3:])
            return
        target = texts[-1] if texts[-2:-1] == ["as"] and tag not in ("with", *_TRANSLATED_BLOCKS) else ""
        given = given[:-2] if target else given
        self._template.invocations.append(self._invocation(self._template.word(offset, tag), given))
        if tag in ("if", "elif"):
            self._condition(tag, given)
        elif tag == "for" and "in" in texts[:-1]:
            names = re.findall(r"\w+", " ".join(texts[: texts.index("in")]))
            items = self.value(given[texts.index("in") + 1])
            nesting.open(tag)
            item = Local(items.source, True) if len(names) == 1 and not items.is_item else Local()
            nesting.bind(dict.fromkeys(names, item))
        elif tag in ("with", *_TRANSLATED_BLOCKS):
            names_given = self._assignments(given)
            targets = texts[texts.index("asvar") + 1 :][:1] if "asvar" in texts else []
            nesting.assign(dict.fromkeys(targets, Local()))
            nesting.open(tag)
            nesting.bind(names_given)
        elif tag == "block":
            nesting.open(tag, "".join(texts[:1]))
        elif tag == "load":
            self._load(given)
        elif tag in ("extends", "include") and given:
            self._inclusion(tag, given)
        else:
            self._other_tag(tag, given, bool(target))
        nesting.assign({target: Local()} if target else {})
        if tag == "cycle" and texts[-3:-2] == ["as"]:
            nesting.assign({texts[-2]: Local()})

    def _condition(self, tag: str, given: list[_Bit]) -> None:
        earlier = len(self._template.reads)
        for bit in given:
            self.value(bit, is_optional=True)
        if tag == "if":
            self._nesting.open(tag)
        self._nesting.note_tests(self._template.reads[earlier:])

    def _load(self, given: list[_Bit]) -> None:
        words = [self._template.word(*bit) for bit in given]
        is_partial = len(words) > 2 and words[-2].text == "from"
        self._template.loads += [Load(words[-1], tuple(words[:-2]))] if is_partial else map(Load, words)

    def _inclusion(self, tag: str, given: list[_Bit]) -> None:
        self.value(given[0])
        passed, is_isolated = self._assignments(given[1:]), any(text == "only" for _, text in given)
        if name := self._string(given[0]):
            scope = passed if is_isolated else {**self._nesting.scope, **passed}
            self._template.inclusions.append(
                Inclusion(
                    name,
                    "extends" if tag == "extends" else "include",
                    scope,
                    is_isolated,
                    is_conditional=self._nesting.is_conditional,
                )
            )
        else:
            self._template.bound.update(passed)

    def _other_tag(self, tag: str, given: list[_Bit], has_target: bool) -> None:
        for offset, text in given:
            skipped = keyword.end() if (keyword := _KEYWORD.match(text)) else 0
            if (tag in _TAKE_VALUES and text not in ("noop", "context")) or re.search(r"[.|]", text):
                self.value((offset + skipped, text[skipped:]), is_optional=tag == "firstof")
        name = self._string(given[0]) if given else None
        if name and tag == "url":
            link = self._invocation(name, given[1:])
            self._template.links.append(link._replace(kind="link", is_optional=has_target))
        elif name and tag == "static":
            self._template.static_files.append(name)

    def _assignments(self, given: list[_Bit]) -> dict[str, Local]:
        """`name=value`, or `value as name`."""
        found = {}
        for at, (offset, text) in enumerate(given):
            if keyword := _KEYWORD.match(text):
                found[keyword[1]] = self.value((offset + keyword.end(), text[keyword.end() :]))
            elif text == "as" and 0 < at < len(given) - 1:
                found[given[at + 1][1]] = self.value(given[at - 1])
        return found

    def _invocation(self, name: Word, given: list[_Bit]) -> Invocation:
        keywords = tuple(keyword[1] for _, text in given if (keyword := _KEYWORD.match(text)))
        return Invocation("tag", name, len(given) - len(keywords), keywords)

    def _string(self, bit: _Bit) -> Word | None:
        offset, text = bit
        return (
            self._template.word(offset + 1, text[1:-1]) if re.fullmatch(_STRING, text) and text[2:] else None
        )

    def _variable(self, bit: _Bit, is_optional: bool) -> Local:
        offset, text = bit
        if text in _NOT_VARIABLES or not re.fullmatch(r"[^\W\d]\w*(?:\.\w+)*", text):
            return Local()
        words = [self._template.word(offset + part.start(), part[0]) for part in re.finditer(r"\w+", text)]
        return Local(self._nesting.read(words, is_optional))
