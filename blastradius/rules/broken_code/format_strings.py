"""A format string and the values that it is given do not fit each other."""

import ast
import re
from string import Formatter

from blastradius.model.text import count
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.nodes import last_name, string_of
from blastradius.syntax.qualified import real_name

_FIELD = re.compile(r"%(?:\((.*?)\))?[-#0 +]*(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)", re.S)
_TRANSLATE = ("_", "gettext", "gettext_lazy", "lazy_gettext", "ugettext", "ugettext_lazy")
_LOG = ("debug", "info", "warning", "warn", "error", "exception", "critical")


def format_fault(program: Program, node: ast.AST) -> str:
    """What is wrong with a `%`, a `.format()`, a call of a logger, or a translation that takes values."""
    match node:
        case ast.BinOp(left, ast.Mod(), right) if (text := _template(left)) is not None:
            if isinstance(right, ast.Dict) and all(map(string_of, right.keys)):
                return _percent_fault(text, None, [*map(string_of, right.keys)])
            is_single = isinstance(right, ast.Constant | ast.JoinedStr)
            values = [right] if is_single else right.elts if isinstance(right, ast.Tuple) else None
            return _percent_fault(text, _counted(values), None)
        case ast.Call(ast.Attribute(left, "format")) if (text := _template(left)) is not None:
            return _brace_fault(text, _counted(node.args), _keywords(node))
        case ast.Call(ast.Attribute(_, level), [first, *values]) if level in _LOG and values:
            text = _template(first) or ""
            # A logger also takes one mapping, and a project's own logger class may fill braces.
            is_plain = text and "{" not in text and not (len(values) == 1 and "%(" in text)
            fault = _percent_fault(text, _counted(values), None) if is_plain else ""
            names = program.outside_names(node.func, SHALLOW + 2) if fault else []
            is_logging = names and all(name.startswith("logging.") for name in names)
            return f"{fault}, so the message is lost" if is_logging else ""
        case ast.Call(args=[ast.Constant(str(text))], keywords=[_, *_]) if _translates(node):
            return _percent_fault(text, None, _keywords(node)) if "%(" in text else ""
    return ""


def _template(node: ast.expr) -> str | None:
    is_translated = isinstance(node, ast.Call) and _translates(node) and not node.keywords
    return string_of(node.args[0]) if is_translated and isinstance(node, ast.Call) else string_of(node)


def _translates(call: ast.Call) -> bool:
    return len(call.args) == 1 and (last_name(call) in _TRANSLATE or real_name(call) in _TRANSLATE)


def _counted(values: list[ast.expr] | None) -> int | None:
    return None if values is None or any(isinstance(value, ast.Starred) for value in values) else len(values)


def _keywords(call: ast.Call) -> list[str | None] | None:
    names = [keyword.arg for keyword in call.keywords]
    return None if None in names else names


def _percent_fault(text: str, given: int | None, keys: list[str | None] | None) -> str:
    fields = [field for field in _FIELD.finditer(text) if field[4] != "%"]
    if bad := next((field for field in fields if not field[4] or field[4] not in "diouxXeEfFgGcrsa"), None):
        return f"the format has '{bad[0]}', which is no placeholder"
    named = [field[1] for field in fields if field[1] is not None]
    if keys is not None:
        return _unfilled([name for name in named if name not in keys])
    taken = len(fields) + sum(field.groups()[1:3].count("*") for field in fields)
    return "" if given is None or (given == taken and not named) else _miscounted(taken, given, named)


def _brace_fault(text: str, given: int | None, keys: list[str | None] | None) -> str:
    try:
        fields = [field for _, field, _, _ in Formatter().parse(text) if field is not None]
    except ValueError:
        return "the format has a brace without its partner"
    names = [re.split(r"[.\[]", field)[0] for field in fields]
    taken = max([names.count(""), *(int(name) + 1 for name in names if name.isdecimal())])
    if given is not None and given < taken:
        return _miscounted(taken, given, [])
    named = [name for name in names if name and not name.isdecimal()]
    return "" if keys is None else _unfilled([name for name in named if name not in keys])


def _miscounted(taken: int, given: int, named: list[str]) -> str:
    return _unfilled(named) or f"the format takes {count(taken, 'value')}, and is given {given}"


def _unfilled(names: list[str]) -> str:
    return f"the format asks for '{names[0]}', and is given nothing under that name" if names else ""
