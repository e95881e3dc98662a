"""Evaluates the `if:` of a rule in GitLab's CI configuration."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"""\$\w+|"[^"]*"|'[^']*'|/(?:\\.|[^/\\])*/[a-z]*|&&|\|\||[=!][=~]|null|\S""")


def holds(condition: str, variables: Mapping[str, str]) -> bool:
    """Whether the condition is true with these variables. One that cannot be read is false."""
    try:
        return _Reader(condition, variables).either()
    except (IndexError, re.error):
        return False


class _Reader:
    def __init__(self, condition: str, variables: Mapping[str, str]) -> None:
        self._tokens: list[str] = _TOKEN.findall(condition)[::-1]
        self._variables = variables

    def either(self) -> bool:
        results = [self._both()]
        while self._take("||"):
            results.append(self._both())
        return any(results)

    def _both(self) -> bool:
        results = [self._comparison()]
        while self._take("&&"):
            results.append(self._comparison())
        return all(results)

    def _comparison(self) -> bool:
        if self._take("!"):
            return not self._comparison()
        if self._take("("):
            result = self.either()
            self._take(")")
            return result
        left = self._value()
        if operator := self._take("==", "!="):
            return (left == self._value()) == (operator == "==")
        if operator := self._take("=~", "!~"):
            pattern, slash, flags = (self._value() or "").removeprefix("/").rpartition("/")
            matches = slash and re.search(pattern, left or "", re.IGNORECASE if "i" in flags else 0)
            return bool(matches) == (operator == "=~")
        return bool(left)

    def _value(self) -> str | None:
        token = self._tokens.pop()
        if token[0] == "$":
            return self._variables.get(token[1:])
        return None if token == "null" else token[1:-1] if token[0] in "\"'" else token

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else ""
