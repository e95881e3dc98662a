"""Tests of a write route through the framework's own test client."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from blastradius.execution.synth.drafts import Draft, Untested
from blastradius.execution.synth.made_up_requests import bare_fixtures, request_arguments
from blastradius.execution.synth.recording import Recording
from blastradius.execution.synth.request_fixtures import RequestFixture, request_fixture_of
from blastradius.execution.synth.storage import Storage, storage_of
from blastradius.execution.synth.surroundings import nested
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.synth.trial import Trial
from blastradius.execution.verify.verdicts import Verdict
from blastradius.frameworks.web.protocol import ClientRecipe
from blastradius.frameworks.web.requests import is_outside_request, request_of, requests_to
from blastradius.frameworks.web.route_record import WRITE_METHODS, Route
from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import last_name

_PATTERNS = {"write-endpoint-added", "auth-check-missing", "idempotency-missing", "transaction-missing"}
_IMPORTS = {"suppress": "from contextlib import suppress"}
_FIXTURES_OF_A_SORT = 3
_MOST_FILES = 20
_PASSING: tuple[Verdict, ...] = ("passes-both", "proves-change")
_FAILING: tuple[Verdict, ...] = ("regression",)


@dataclass(frozen=True)
class Endpoint:
    target: SynthTarget
    route: Route
    method: str

    @property
    def label(self) -> str:
        return f"{self.method.upper()} {self.route.path}"


def endpoints_among(targets: list[SynthTarget], program: Program) -> list[Endpoint]:
    """The changed or faulty handlers that write. A view class can serve several."""
    found: dict[tuple[str, str], Endpoint] = {}
    for target in targets:
        for route in routes_of(program, target.symbol) if target.is_central else ():
            if route.has_write_method or target.patterns & _PATTERNS:
                method = next((verb for verb in route.methods if verb in WRITE_METHODS), "GET")
                found.setdefault((method, route.path), Endpoint(target, route, method.lower()))
    return list(found.values())


def endpoint_drafts(
    endpoints: list[Endpoint], program: Program, recording: Recording, trial: Trial
) -> tuple[list[Draft], list[Untested]]:
    """A trial on head first finds a request that writes, so that no test passes for want of an effect."""
    by_requests: dict[object, tuple[Endpoint, list[_Plan]]] = {}
    # A handler under several prefixes is tested once, under the one that the project's tests ask for.
    for endpoint in sorted(endpoints, key=lambda it: not any(requests_to(program, it.route))):
        own = _plans(endpoint, program, recording, trial)
        requests = tuple(plan.fixture.code for plan in own) or endpoint.label
        by_requests.setdefault((endpoint.target.id, requests), (endpoint, own))
    plans = [plan for _, own in by_requests.values() for plan in own]
    failures = trial.on_head([plan.controls() for plan in plans])
    plans = [replace(plan, shown=shown) for plan, shown in zip(plans, failures, strict=True)]
    drafts: list[Draft] = []
    untested = []
    for endpoint, _ in by_requests.values():
        own = [plan for plan in plans if plan.endpoint is endpoint]
        best = max(own, key=lambda plan: [not is_shown for is_shown in plan.shown], default=None)
        drafts += best.drafts() if best else []
        if best is None or best.shown[0]:
            why = best.shown[0] if best else "no usable test client was found"
            untested.append(
                Untested(endpoint.target.id, f"no request to {endpoint.label} was seen to write ({why})")
            )
    return drafts, untested


def _plans(endpoint: Endpoint, program: Program, recording: Recording, trial: Trial) -> list[_Plan]:
    recipe = endpoint.route.framework.client_recipe
    if recipe is None:
        return []
    storage = storage_of(endpoint.target, recipe.storage, program)
    fixtures = _fixtures(endpoint, recipe, program, recording, trial)
    return [_Plan(endpoint, recipe, fixture, storage) for fixture in fixtures]


def _fixtures(
    endpoint: Endpoint, recipe: ClientRecipe, program: Program, recording: Recording, trial: Trial
) -> list[RequestFixture]:
    """Those of the tests that call the route; failing that, other tests' clients; failing that, a new one."""

    def fixtures(calls: Iterable[ast.Call]) -> list[RequestFixture]:
        in_tests = (call for call in dict.fromkeys(calls) if program.layout.is_test(module_of(call).path))
        found = (request_fixture_of(call, module_of(call).path, trial.placement) for call in in_tests)
        return list(islice(filter(None, found), _FIXTURES_OF_A_SORT))

    observed = [
        call
        for path, line in recording.visits[endpoint.target.id]
        for call in _requests_in(program, [path], endpoint.method)
        if call.lineno <= line <= (call.end_lineno or 0)
    ]
    written = [
        request.call
        for request in requests_to(program, endpoint.route)
        if last_name(request.call) == endpoint.method and not is_outside_request(program, request)
    ]
    if visited := fixtures([*observed, *written]):
        return visited
    arguments = request_arguments(endpoint.route, recipe, program)
    paths = filter(program.layout.is_test, program.files.containing("status_code"))
    nearest = sorted(paths, key=lambda path: (endpoint.target.module.rpartition(".")[2] not in path, path))[
        :_MOST_FILES
    ]
    others = fixtures(
        call for name in (*WRITE_METHODS, "GET") for call in _requests_in(program, nearest, name.lower())
    )
    borrowed = [other.redirected(endpoint.method, arguments) for other in others]
    return borrowed or list(islice(bare_fixtures(endpoint.method, arguments, recipe, program), 2))


def _requests_in(program: Program, paths: list[str], method: str) -> Iterator[ast.Call]:
    for module in program.files.modules(path for path in paths if path in program.files):
        for call in calls_named(module, method):
            if (request := request_of(program, call)) and not is_outside_request(program, request):
                yield call


@dataclass(frozen=True)
class _Plan:
    """`shown` has, for each control, why it failed: the empty string if it passed."""

    endpoint: Endpoint
    recipe: ClientRecipe
    fixture: RequestFixture
    storage: Storage
    shown: tuple[str, ...] = ()

    def controls(self) -> list[Draft]:
        request = ast.unparse(self.fixture.request)
        status = "f'status {response.status_code}, and nothing stored'"
        changes = ["before = stored()", f"response = {request}", f"assert stored() != before, {status}"]
        several = ["before = writes.count", request, "assert writes.count > before + 1"]
        adds = ["before = row_count()", request, "assert row_count() > before"]
        bodies = [changes, adds, several] if self.storage.is_database else [changes, adds]
        return [self._draft(f"control_{number}", "", body, ()) for number, body in enumerate(bodies)]

    def drafts(self) -> Iterator[Draft]:
        writes, adds_rows, writes_twice = not self.shown[0], not self.shown[1], self.shown[2:] == ("",)
        request, label = ast.unparse(self.fixture.request), self.endpoint.label
        # Without the finding, the route may be public by design, or the tests may switch its guard off.
        is_unguarded = any(fault.pattern == "auth-check-missing" for fault in self.endpoint.target.faults)
        if writes or is_unguarded:
            body = [
                "anonymous = " + self.recipe.anonymous.format(self.fixture.client),
                "before = stored()",
                f"response = {self.fixture.sent_by('anonymous')}",
                "assert response.status_code >= 300",
                "assert stored() == before",
            ]
            accepted = _PASSING * writes + (*_FAILING, "fails-both") * is_unguarded
            draft = self._draft(
                "needs_credentials", f"{label} without credentials is refused.", body, accepted
            )
            yield replace(
                draft,
                example=self.fixture.sent_by("anonymous"),
                doubt="" if is_unguarded else "the route may be public by design",
            )
        guarded = f"with suppress(Exception):  # how it fails is not the point\n    {request}"
        if adds_rows:
            body = [request, "after_one = row_count()", guarded, "assert row_count() == after_one"]
            about = f"A repeat of {label} does not write twice."
            yield self._draft("writes_once_if_repeated", about, body, _PASSING + _FAILING)
        if writes and writes_twice:
            body = ["before = stored()", "writes.fail_after_the_next()", guarded, "assert stored() == before"]
            about = f"A failure midway through {label} leaves nothing behind."
            yield self._draft("is_all_or_nothing", about, body, _PASSING + _FAILING)

    def _draft(self, ending: str, about: str, checks: list[str], accepted: tuple[Verdict, ...]) -> Draft:
        fixture, target = self.fixture, self.endpoint.target
        imports = {**self.recipe.imports, **fixture.around.imports, **self.storage.imports, **_IMPORTS}
        action = self.endpoint.method if target.symbol.kind == "class" else ""
        name, example = (
            target.test_name(f"{action}_{ending}" if action else ending),
            ast.unparse(fixture.request),
        )
        return Draft(
            target,
            "endpoint",
            name,
            about,
            nested((*fixture.setup, *checks)),
            accepted,
            imports,
            fixture.around.header,
            fixture.around.helpers,
            fixture.around.owner,
            example=example,
            appendix=self.storage.helpers,
        )
