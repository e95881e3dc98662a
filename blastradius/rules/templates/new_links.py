"""New links and redirects that lead to no route, or that do not give a route its parameters."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.index import paths_spelling, template_at
from blastradius.frameworks.templates.links import (
    link_problem,
    links_named,
    may_answer,
    name_tail,
    times_declared,
    unread_declarations,
)
from blastradius.frameworks.templates.outline import Invocation, Template, Word
from blastradius.frameworks.web.requests import request_of
from blastradius.frameworks.web.routes import all_routes, has_routes
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.spelling import closest, slip_of
from blastradius.rules.templates.faults import Fault, Loss, edited_templates, evidence_of, is_on_new_line
from blastradius.semantic.constants import HOLE
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing, source_modules
from blastradius.syntax.ancestry import holder_of, span_of
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import real_name, refers_to

# What adds routes that we do not list: computed names, routers and helpers.
_UNSEEN_NAMES = r"""\bname=(?!["'][-\w.:]*["']\s*[,)])|Router\(|urlpatterns \+= (?!static)\w+[.(]"""


def broken(patch: Patch) -> Iterator[Evidence]:
    """A link that the base had anywhere is no new one: if its route moved, that is reported from there."""
    head = patch.head
    for path in edited_templates(patch, head) if has_routes(head) else ():
        if head.layout.is_test(path):
            continue
        template = template_at(head, path)
        links = [
            link for link in template.links if is_on_new_line(patch, link.name) and not _is_old(patch, link)
        ]
        faults = [_link_fault(head, template, link) for link in links if not link.is_optional]
        for address in template.addresses:
            if is_on_new_line(patch, address) and not _is_old_address(patch, address):
                faults.append(_address_fault(head, address))
        yield from (evidence_of(fault, None) for fault in faults if fault)


def _is_old(patch: Patch, link: Invocation) -> bool:
    return any(old[2:] == link[2:] for old in links_named(patch.base, link.name.text))


def _is_old_address(patch: Patch, address: Word) -> bool:
    paths = paths_spelling(patch.base, [max(address.text.split(HOLE), key=len).rstrip("/") or "/"])
    return any(old.text == address.text for path in paths for old in template_at(patch.base, path).addresses)


def broken_in_python(patch: Patch, calls: list[ast.Call]) -> Iterator[Evidence]:
    """The same for new calls of `redirect`, `reverse` and `url_for`."""
    head = patch.head
    for call in calls if has_routes(head) else ():
        request = request_of(head, call)
        if (
            not request
            or request.host
            or not call.args
            or expects(head, call, "NoReverseMatch", "BuildError")
        ):
            continue
        word = Word(request.name or request.path, span_of(call))
        if _was_written(patch.base, word.text) or (request.name and not _is_name(call, request.name)):
            continue
        is_django = bool(source_containing(head, "urlpatterns"))
        fault = _name_fault(head, word, is_django) if request.name else _address_fault(head, word)
        if fault:
            yield evidence_of(fault, Loss(holder_of(call)))._replace(at=call, gives_way=True)


def _is_name(call: ast.Call, written: str) -> bool:
    """A redirect also takes a relative URL, and `reverse` may be told of other tables."""
    if argument(call, "urlconf", 1) and real_name(call).startswith("reverse"):
        return False
    is_redirect = "redirect" in real_name(call).lower()
    return not is_redirect or (refers_to(call, "django.redirect") and "." not in written)


def _was_written(program: Program, written: str) -> bool:
    start = written.partition(HOLE)[0]
    words = re.findall(r"\w+", start)
    paths = (
        frozenset.intersection(*(source_containing(program, word) for word in words))
        if words
        else frozenset()
    )
    ending = "" if HOLE in written else "[\"'?]"
    use = re.compile(rf"""(?:edirect|reverse|_lazy|url_for)\(\s*f?["']{re.escape(start)}{ending}""")
    return not words or any(use.search(program.files.module(path).text) for path in sorted(paths))


def _link_fault(program: Program, template: Template, link: Invocation) -> Fault | None:
    name, is_django = link.name.text, template.engine == "django"
    if is_django and not times_declared(program, name) and _has_unseen_routes(program):
        return _name_fault(program, link.name, is_django)
    if named := [route for route in all_routes(program) if name in route.names]:
        problem = link_problem(program, link, named)
        return Fault(link.name, problem, "warning") if problem else None
    return _name_fault(program, link.name, is_django)


def _name_fault(program: Program, word: Word, is_django: bool) -> Fault | None:
    name, tail = word.text, name_tail(word.text)
    prefix, declared = name.removesuffix(tail), times_declared(program, name)
    fault = Fault(word, f"no route is named '{name}'", "warning")
    if is_django and _has_unseen_routes(program):  # then only a slip says anything, and no table need be read
        meant = "" if declared else slip_of(tail, re.findall(r"""\bname=["']([-\w]+)""", _tables(program)))
        return (
            fault._replace(meant=prefix + meant) if meant and meant.rstrip("s") != tail.rstrip("s") else None
        )
    routes = all_routes(program)
    names = {route.name for route in routes if route.name}
    namesakes = sorted(other for other in names if name_tail(other) == tail)
    if prefix == "." or name in names or not names or tail == "static":
        return None
    if unread_declarations(program, name):
        return None
    meant = slip_of(name, names)
    if not any(other.startswith(prefix) for other in names) and not meant:
        # The namespace is a library's, or has a second name.
        if not namesakes or source_containing(program, name_tail(prefix[:-1])):
            return None
    return fault._replace(meant=meant or "".join(namesakes[:1]) or closest(name, names))


@memoized
def _tables(program: Program) -> str:
    return "".join(module.text for module in source_modules(program, "urlpatterns"))


def _address_fault(program: Program, address: Word) -> Fault | None:
    """A web server or a library may answer any path, so it has to start as one of ours does."""
    segments = [segment for segment in address.text.split("/") if segment]
    if address.text.startswith(HOLE) or not segments or "." in segments[-1] or HOLE in segments[0]:
        return None
    tables = _tables(program)
    if tables and all(segment in tables for segment in segments if HOLE not in segment):
        return None  # the entry may have a library's view, which makes no route of ours
    routes = all_routes(program)
    if any(may_answer(program, route, address.text) for route in routes):
        return None
    firsts = {route.path.split("/")[1] for route in routes if "/" in route.path}
    is_ours = (segments[0] in firsts and not _has_unseen_routes(program)) or slip_of(segments[0], firsts)
    return Fault(address, f"no route answers {address.text}", "warning") if is_ours else None


@memoized
def _has_unseen_routes(program: Program) -> bool:
    """Whether a URL table includes one that we cannot read, or computes its entries."""
    for module in source_modules(program, "urlpatterns"):
        included = re.findall(r"""\binclude\(\s*\(?\s*(?:["']([\w.]+)["']|(\w+[.(]))?""", module.text)
        if any(call or (name and not program.layout.find(name, module.path)) for name, call in included):
            return True
        if re.search(_UNSEEN_NAMES, module.text):
            return True
    return False
