"""The ways in from outside: routes, commands, tasks, signals and scripts."""

from blastradius.frameworks import commands, signals
from blastradius.frameworks.references.packaging import script_names
from blastradius.frameworks.tasks import task_name
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.report import EntryPoint
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.program import Program
from blastradius.syntax.symbols import Symbol


def entry_points(program: Program, symbol: Symbol) -> list[EntryPoint]:
    """The routes, commands, tasks, signals and scripts that run this very symbol."""
    if symbol.kind not in ("function", "class") or program.is_test(symbol):
        return []
    ways = [("route", _usual_label(program, route)) for route in routes_of(program, symbol)]
    if symbol.kind == "function":
        ways += [("command", name) for name in commands.command_names(program, symbol)]
        ways += [("task", task_name(symbol) or symbol.name)] if is_task(symbol) else []
        ways += [("signal", subscription.name) for subscription in signals.subscriptions(program, symbol)]
        ways += [("script", name) for name in script_names(program, symbol)]
    return [
        EntryPoint(kind, label, symbol.id, symbol.path, symbol.line) for kind, label in dict.fromkeys(ways)
    ]


def _usual_label(program: Program, route: Route) -> str:
    return route._replace(path=route.framework.usual_paths(program, route)[0]).label


def is_route_table(program: Program, symbol: Symbol, used: Symbol) -> bool:
    """Whether a constant or a file's top level uses the other symbol only to give it a URL."""
    if symbol.kind not in ("variable", "module") or symbol.owner or symbol.path not in program.files:
        return False
    is_view = used.kind in ("function", "class") and routes_of(program, used)
    return bool(is_view or (used.kind != "function" and symbol.module.symbol("urlpatterns")))
