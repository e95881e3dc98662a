"""What a test can observe of one statement: its own effect, or that of the code which its value goes to."""

import ast
import re
from typing import NamedTuple

from blastradius.engine.targets.phrases import fits_a_line, message_in, quoted
from blastradius.frameworks.callbacks.class_hooks import answers_errors
from blastradius.frameworks.deeds import Deed, deeds_below, frame_of, own_deed
from blastradius.frameworks.web.routes import has_routes, routes_of
from blastradius.frameworks.web.statuses import aborts, status_of
from blastradius.semantic.definitions import functions_named
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import (
    ancestors,
    chunk_of,
    holder_of,
    is_within,
    nodes_in,
    parent,
    statement_of,
)
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import assigned_expressions, reaching
from blastradius.syntax.handlers import handlers_around
from blastradius.syntax.nodes import dotted, is_none, last_name, start, string_of, targets_of, unawaited
from blastradius.syntax.qualified import qualified_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_MOST_STEPS = 7
_MOST_USERS = 6
_MOST_KEYS = 3
_MOST_NAMESAKES = 8
# How plainly a test sees an effect.
REFUSAL, DEED, ANSWER, STATE, CALL, LOG = 5.0, 4.25, 4.0, 3.0, 2.0, 1.0
NOTHING_FURTHER = "None, and nothing further done"
_PAGES = ("Response", "render", "render_template")
_LOGGING = re.compile(r"(?i)(^|[._])(log|logger|logging)\.\w+$")
_MOVES = dict.fromkeys(("append", "extend", "add", "update"), "added to")
_MOVES |= dict.fromkeys(("remove", "discard", "pop"), "removed from")
_COLLECTING = frozenset((*_MOVES, "insert", "setdefault", "sort"))
_NO_FIELDS = ("context", "data", "defaults")
_CONTAINERS = frozenset("dict list set defaultdict OrderedDict Counter deque".split())


class Effect(NamedTuple):
    plainness: float
    text: str
    statement: ast.AST
    # What a test sees where the statement does not run.
    absence: str = ""
    # The keys under which the value that was followed arrives there.
    keys: tuple[str, ...] = ()


@memoized
def effect_of(program: Program, function: Symbol, clause: ast.AST, steps: int = _MOST_STEPS) -> Effect | None:
    """The plainest thing that the clause does or decides, or that the value which it computes ends up in."""
    if isinstance(clause, ast.If | ast.While | ast.For | ast.With | ast.ExceptHandler | ast.match_case):
        blocks = (clause.body, getattr(clause, "orelse", [])) if steps else ()
        found = (
            _plainest([effect_of(program, function, step, steps - 1) for step in block[:_MOST_STEPS]])
            for block in blocks
        )
        return next(filter(None, found), None)
    if own := own_effect(program, function, clause):
        return own
    name = _variable_changed_by(clause)
    uses = _later_uses(function, clause, name) if name and steps else []
    effects = [_effect_at(program, function, use, steps - 1) for use in uses]
    best = max(filter(None, effects), key=lambda effect: _worth(effect, clause), default=None)
    if not best:
        return None
    stored = [string_of(target.slice) or "" for target in targets_of(clause) if type(target) is ast.Subscript]
    keys = [key for effect in effects if effect and effect.statement is best.statement for key in effect.keys]
    return best._replace(
        keys=tuple(filter(None, dict.fromkeys(stored if any(stored) else keys)))[:_MOST_KEYS]
    )


def _worth(effect: Effect, clause: ast.AST) -> float:
    """An effect counts less if it takes a further branch to get there."""
    return effect.plainness - bool(branches_apart(effect.statement, clause))


def branches_apart(statement: ast.AST, other: ast.AST) -> list[ast.AST]:
    """The branches around the statement that do not hold the other one too."""
    branches = (above for _, above in ancestors(statement) if isinstance(above, ast.If | ast.ExceptHandler))
    return [branch for branch in branches if not is_within(other, branch)]


def _plainest(effects: list[Effect | None]) -> Effect | None:
    return max(filter(None, effects), key=lambda effect: effect.plainness, default=None)


def _later_uses(function: Symbol, clause: ast.AST, name: str) -> list[ast.Name]:
    """The first and the last that can see what the clause gave to the variable."""
    rebinds = isinstance(clause, ast.Assign) and isinstance(clause.targets[0], ast.Name)
    uses = [
        use
        for use in chunk_of(clause).named.get(name, ())
        if isinstance(use, ast.Name)
        and isinstance(use.ctx, ast.Load)
        and start(use) > start(clause)
        and not is_within(use, clause)
        and holder_of(use) is function
        and not _only_fills(use)
        and (not rebinds or any(is_within(binding, clause) for binding in reaching(use)))
    ]
    uses.sort(key=start)
    return list(dict.fromkeys([*uses[: _MOST_USERS // 2], *uses[-_MOST_USERS // 2 :]]))


def _only_fills(use: ast.Name) -> bool:
    """As in `use[key] = other`, which does nothing with what is in there already."""
    return (
        isinstance(getattr(parent(use), "ctx", None), ast.Store)
        and _variable_changed_by(statement_of(use)) == use.id
    )


def _effect_at(program: Program, function: Symbol, use: ast.Name, steps: int) -> Effect | None:
    statement = statement_of(use)
    effect = _stored_below(program, use) or effect_of(program, function, statement, steps)
    if effect and effect.plainness == REFUSAL and isinstance(statement, ast.For | ast.With):
        return None  # something else decides about it
    keys = [*filter(None, (_key_of(child, above) for child, above in ancestors(use)))]
    return effect._replace(keys=(keys[-1],)) if effect and keys and not effect.keys else effect


def _key_of(part: ast.AST, whole: ast.AST) -> str | None:
    """The name that a dictionary, a new object or a new row gives to the part."""
    if isinstance(whole, ast.Dict) and isinstance(part, ast.expr) and part in whole.values:
        return string_of(whole.keys[whole.values.index(part)])
    is_made = isinstance(whole, ast.Call) and re.match(r"[A-Z]\w|create|update$|dict$", last_name(whole))
    return part.arg if is_made and isinstance(part, ast.keyword) and part.arg not in _NO_FIELDS else None


def _stored_below(program: Program, use: ast.Name) -> Effect | None:
    """The field in which a function that is called for its effect saves this argument."""
    statement = statement_of(use)
    call = unawaited(statement.value) if isinstance(statement, ast.Expr) else None
    frame = frame_of(program, call) if isinstance(call, ast.Call) else None
    names = [name for name, given in frame.given.items() if given is use] if frame else []
    for store in nodes_in(frame.function, ast.Assign) if frame and names else ():
        field = store.targets[0]
        if frame and dotted(store.value) in names:
            if _is_saved(frame.function, field):
                text = f"{quoted(field)} set to `{use.id}` and saved by {_spoken(frame.call)}"
                return Effect(DEED + 0.125, text, statement)
    return None


def _variable_changed_by(clause: ast.AST) -> str:
    """The local name that it assigns, or whose container it fills."""
    value = getattr(clause, "value", None)
    if isinstance(clause, ast.Expr) and isinstance(value, ast.Call) and last_name(value) in _COLLECTING:
        changed: ast.AST | None = getattr(value.func, "value", None)
        is_module = isinstance(changed, ast.Name) and not reaching(changed)
        if is_module or (last_name(value) == "remove" and not value.args):  # `os.remove(x)`, `item.remove()`
            return ""
    else:
        changed = next(iter(targets_of(clause)), None)
    changed = changed.elts[0] if isinstance(changed, ast.Tuple) and changed.elts else changed
    root = changed
    while isinstance(root, ast.Subscript):
        root = root.value
    return root.id if isinstance(root, ast.Name) and (root is changed or _is_own_container(root)) else ""


def _is_own_container(name: ast.Name) -> bool:
    given = assigned_expressions(name)
    return bool(given) and all(
        isinstance(value, ast.Dict | ast.List | ast.DictComp | ast.ListComp)
        or last_name(value) in _CONTAINERS
        for value in given
    )


@memoized
def own_effect(program: Program, function: Symbol, clause: ast.AST) -> Effect | None:
    """What the statement itself does that shows outside the function."""
    value = clause.exc if isinstance(clause, ast.Raise) else getattr(clause, "value", None)
    value = unawaited(value) if isinstance(value, ast.expr) else None
    if isinstance(clause, ast.Raise):
        if any(last_name(value) in handler.names for handler in handlers_around(clause)):
            return None
        raised = _raised(program, function, value)
        return Effect(REFUSAL, raised, clause, f"no {raised}" if value else "")
    if isinstance(clause, ast.Return) or aborts(clause):
        return _answer(program, function, clause, value)
    if isinstance(value, ast.Yield | ast.YieldFrom) and value.value:
        item = quoted(value.value)
        return Effect(ANSWER, f"{item} among the results", clause, f"no {item} among the results")
    if isinstance(clause, ast.Continue):
        return Effect(STATE, "that item skipped", clause, "that item no longer skipped")
    stored = [target for target in targets_of(clause) if isinstance(target, ast.Attribute | ast.Subscript)]
    if stored and value and not _variable_changed_by(clause):
        verb = "changed by" if isinstance(clause, ast.AugAssign) else "set to"
        field, is_saved = quoted(stored[0]), _is_saved(function, stored[0])
        text = f"{field} {verb} {quoted(value)}{' and saved' * is_saved}"
        places = [structure_key(step.targets[0]) for step in nodes_in(function, ast.Assign)]
        absence = (
            f"{field} left as it was"
            if places.count(structure_key(stored[0])) < 2
            else f"{field} not {verb} {quoted(value)}"
        )
        return Effect(DEED + 0.125 if is_saved else STATE, text, clause, absence)
    return _called(program, function, clause, value) if isinstance(value, ast.Call) else None


def _raised(program: Program, function: Symbol, error: ast.expr | None) -> str:
    caught = reaching(error) if isinstance(error, ast.Name) else ()
    if error is None or any(isinstance(binding, ast.ExceptHandler) for binding in caught):
        return "the exception passed on"
    status = status_of(program, error) if has_routes(program) else None
    is_shown = status and (status != 400 or routes_of(program, function) or answers_errors(program, function))
    codes = [node for node in ast.walk(error) if isinstance(node, ast.keyword) and node.arg == "code"]
    by_field = next(iter(getattr(error, "args", ())), None)
    fields = [key for key in getattr(by_field, "keys", ()) if string_of(key)]
    parts = [
        quoted(error.func if isinstance(error, ast.Call) else error),
        f"for `{string_of(fields[0])}`" if len(fields) == 1 else "",
        message_in(error),
        *(f"and {quoted(code)}" for code in codes[:1]),
        f"(status {status})" * bool(is_shown),
    ]
    return " ".join(filter(None, parts))


def _answer(program: Program, function: Symbol, clause: ast.AST, value: ast.expr | None) -> Effect:
    if value is None or is_none(value):
        return Effect(STATE - 0.5, NOTHING_FURTHER, clause)
    status = status_of(program, value) if has_routes(program) else None
    is_view = routes_of(program, function) or _takes_request(function)
    if status:
        is_sent_on = 300 <= status < 400 and isinstance(value, ast.Call)
        where = [f"to {quoted(place)}" for place in getattr(value, "args", ())[:1] if is_sent_on]
        text = f"status {status} {''.join(where) or message_in(value)}".strip()
    elif is_view and isinstance(value, ast.Call) and last_name(value).endswith(_PAGES):
        pages = [page for page in value.args if str(getattr(page, "value", "")).endswith(".html")]
        shown = pages or value.args[-1:]
        text = f"status 200{f' and {quoted(*shown)}' * bool(shown)}"
    else:
        given = assigned_expressions(value) if isinstance(value, ast.Name) else []
        is_computed_once = len(given) == 1 and isinstance(given[0], ast.Call | ast.BinOp | ast.JoinedStr)
        is_computed_once = is_computed_once and not _is_filled(function, dotted(value))
        text = f"the result {quoted(given[0] if is_computed_once else value)}"
    return Effect(REFUSAL if status and status >= 400 else ANSWER, text, clause, f"no longer {text}")


def _is_filled(function: Symbol, name: str) -> bool:
    """Whether statements put something into the variable's value after it was made."""
    changed = [step.targets[0] for step in nodes_in(function, ast.Assign)]
    changed += [step.value.func for step in nodes_in(function, ast.Expr) if isinstance(step.value, ast.Call)]
    return any(dotted(getattr(place, "value", None)) == name for place in changed)


def _called(program: Program, function: Symbol, clause: ast.AST, call: ast.Call) -> Effect | None:
    name, message = last_name(call), message_in(call)
    if name == "append" and call.args and last_name(call.args[0]).endswith("Error"):
        error = f"error {_raised(program, function, call.args[0])}"
        return Effect(REFUSAL, f"the {error}", clause, f"no {error}")
    if has_routes(program) and status_of(program, call) == 404:
        return Effect(REFUSAL, f"status 404 if {quoted(call)} finds nothing", clause)
    if deed := own_deed(program, call):
        values = f" to {quoted(*call.keywords)}" if name == "update" and call.keywords else ""
        return Effect(DEED, _told(deed) + values, clause, _denied(deed))
    if not isinstance(clause, ast.Expr) or _variable_changed_by(clause) or _is_handed_up(function, call):
        return None
    if _LOGGING.search(dotted(call.func)):
        plainness, seen = LOG if name == "debug" else CALL, f"log entry {message or quoted(call)}"
    elif name.startswith("print") or re.search(r"(std(out|err)\.write|\bs?echo)$", dotted(call.func)):
        plainness, seen = STATE, f"output {message or quoted(*call.args)}"
    elif name == "add_error" and call.args and (field := string_of(call.args[0])):
        plainness, seen = REFUSAL - 0.5, f"error for `{field}` {message}".strip()
    elif message and re.search("error|warn", name):
        plainness, seen = ANSWER, f"{'error' if 'error' in name else 'warning'} {message}"
    elif message and name in ("flash", "success"):
        plainness, seen = ANSWER, f"message {message}"
    elif name in ("write", "writelines") and call.args:
        plainness, seen = ANSWER - 0.5, f"text {quoted(call.args[0])} written"
    elif name in ("add_option", "add_argument") and call.args:
        plainness, seen = CALL, f"option {quoted(call.args[-1])} accepted"
    else:
        return _done_below(program, clause, call)
    return Effect(plainness, f"the {seen}", clause, f"no {seen}")


def _is_handed_up(function: Symbol, call: ast.Call) -> bool:
    """Whether an override only lets its base do what it did anyway."""
    return last_name(call) == function.name and last_name(getattr(call.func, "value", None)) == "super"


def _done_below(program: Program, clause: ast.AST, call: ast.Call) -> Effect:
    if re.match("_?(raise|validate|check|clean|ensure|require|assert|verify)", last_name(call)):
        if error := _refusal_by(program, call):
            return Effect(REFUSAL, f"{error} if {quoted(call)} refuses", clause, f"no {error}")
    deeds = deeds_below(program, call)
    holder, moved = getattr(call.func, "value", None), _MOVES.get(last_name(call))
    if not deeds and holder and moved and len(call.args) == 1 and not qualified_name(holder):
        item, place = quoted(*call.args), f"{moved} {quoted(holder)}"
        return Effect(STATE - 0.25, f"{item} {place}", clause, f"{item} not {place}")
    if not deeds:
        return Effect(CALL, f"a call of {quoted(call)}", clause, f"no call of {_spoken(call)}")
    told = dict.fromkeys(_told(deed) for deed in deeds if deed.is_conditional == deeds[0].is_conditional)
    hedge = ", where that applies" * deeds[0].is_conditional
    text = f"{' and '.join([*told][:2])} by {quoted(call) if fits_a_line(call) else _spoken(call)}{hedge}"
    return Effect(DEED - deeds[0].is_conditional / 2, text, clause, f"{_denied(deeds[0])} by {_spoken(call)}")


def _refusal_by(program: Program, call: ast.Call) -> str:
    """The first thing that the check raises. Of an unknown object, all methods of that name must agree."""
    checks = functions_named(program, call.func)[:1]
    if not checks and isinstance(call.func, ast.Attribute) and not program.outside_names(call.func):
        namesakes = program.files.containing(call.func.attr, WordContext.DEFINED)
        checks = program.files.definitions(call.func.attr) if len(namesakes) <= _MOST_NAMESAKES else []
    errors = {
        _raised(program, check, first.exc) for check in checks for first in nodes_in(check, ast.Raise)[:1]
    }
    return errors.pop() if len(errors) == 1 else ""


def _told(deed: Deed) -> str:
    article = "an" if re.match("`[AEIO]", deed.thing) else "a"
    named = f"the {deed.thing} {quoted(deed.subject)}" if deed.subject else f"{article} {deed.thing}"
    return f"{named} {deed.done}"


def _denied(deed: Deed) -> str:
    named = f"the {deed.thing} {quoted(deed.subject)} not" if deed.subject else f"no {deed.thing}"
    return f"{named} {deed.done}"


def _spoken(call: ast.Call | None) -> str:
    return f"`{dotted(call and call.func) or last_name(call)}()`"


def _takes_request(function: Symbol) -> bool:
    return function.function is not None and any(
        arg.arg == "request" for arg in function.function.args.args[:2]
    )


def _is_saved(function: Symbol, target: ast.expr) -> bool:
    owner = dotted(getattr(target, "value", None))
    return any(dotted(call.func) == f"{owner}.save" for call in nodes_in(function, ast.Call))
