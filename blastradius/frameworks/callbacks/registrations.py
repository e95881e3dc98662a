"""A function that is handed to a project's own command or event system, under a name that users know."""

import ast
import re

from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import parent
from blastradius.syntax.nodes import last_name, string_of

_LISTENING = re.compile(
    r"(register|add)_?(event_)?(listener|handler|hook)|subscribe|listen|on", re.IGNORECASE
)


def trigger_of(program: Program, reference: ast.AST | None) -> str:
    """For `command.func = f` the command, and for `register_listener("saved", f)` the event; else empty."""
    above = parent(reference) if reference else None
    if isinstance(above, ast.Call) and reference in above.args[1:] and _LISTENING.fullmatch(last_name(above)):
        return f"the `{name}` event" if (name := string_of(above.args[0])) else ""
    holder = getattr(above.targets[0], "value", None) if isinstance(above, ast.Assign) else None
    for made in sources_of(program, holder) if holder else ():
        if isinstance(made, ast.Call) and made.args and last_name(made).lower().endswith("command"):
            return f"the `{name}` command" if (name := string_of(made.args[0])) else ""
    return ""
