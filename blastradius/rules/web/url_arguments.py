"""A URL's variables no longer fit the view, or the calls that build the URL."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import has_routes
from blastradius.frameworks.web.supported import URL_BUILDERS
from blastradius.frameworks.web.views import code_of
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.route_changes import rewired, route_changes
from blastradius.semantic.program import Program
from blastradius.syntax.qualified import refers_to


@detector("callback-mismatch")
def url_arguments(patch: Patch) -> Iterator[Evidence]:
    if not patch.changes or not has_routes(patch.head):
        return
    moved = [
        (old, new)
        for old, new in rewired(patch)
        if not old
        or _variables(patch.base, old) != _variables(patch.head, new)
        or old.handler.id != new.handler.id
    ]
    edited = [
        (old, new)
        for old, new in route_changes(patch)
        if any(map(patch.change_of, filter(None, (new.view, *code_of(patch.head, new)))))
    ]
    pairs = [*moved, *edited]
    calls = [call for _, call in patch.new_nodes(ast.Call) if refers_to(call, *URL_BUILDERS)]
    for old, new in pairs:
        if old and new.name and _variables(patch.base, old) != _variables(patch.head, new):
            asking = [request.call for request in requests_to(patch.head, new) if request.name]
            calls += [
                node
                for call in asking
                for node in ast.walk(call)
                if isinstance(node, ast.Call) and refers_to(node, *URL_BUILDERS)
            ]
    if not pairs and not calls:
        return
    from blastradius.frameworks.callbacks.verdicts import Verdict
    from blastradius.frameworks.callbacks.views import read_verdicts, url_verdicts, view_verdicts
    from blastradius.rules.shared.verdicts import new_misfits

    def judge_views(program: Program) -> Iterator[Verdict]:
        routes = [new if program is patch.head else old for old, new in pairs]
        for view in dict.fromkeys(route.view or route.handler for route in routes if route):
            yield from view_verdicts(program, view)
        for function in dict.fromkeys(own for route in routes if route for own in code_of(program, route)):
            yield from read_verdicts(program, function)

    def judge_calls(program: Program) -> Iterator[Verdict]:
        for call in dict.fromkeys(calls):
            for own in [call] if program is patch.head else patch.origins(call)[:1]:
                yield from url_verdicts(program, own)

    yield from new_misfits(patch, judge_views)
    yield from (evidence._replace(gives_way=True) for evidence in new_misfits(patch, judge_calls))


def _variables(program: Program, route: Route) -> tuple[int, list[str]]:
    held = route.framework.url_variables(program, route)
    return len(held.positional), [name for name, _ in held.keywords]
