"""New links in templates that lead to no route, or that do not give a route its parameters."""

import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.index import paths_spelling, template_at
from blastradius.frameworks.templates.links import link_problem, links_named, may_answer
from blastradius.frameworks.templates.outline import Invocation, Template, Word
from blastradius.frameworks.web.routes import all_routes, has_routes
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.templates.faults import Fault, edited_templates, evidence_of, is_on_new_line
from blastradius.rules.templates.spelling import closest, slip_of
from blastradius.semantic.constants import HOLE
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing, source_modules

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


def _link_fault(program: Program, template: Template, link: Invocation) -> Fault | None:
    name = link.name.text
    routes = all_routes(program)
    if named := [route for route in routes if route.name == name]:
        problem = link_problem(program, link, named)
        return Fault(link.name, problem, "warning") if problem else None
    names = {route.name for route in routes if route.name}
    tail = re.split("[.:]", name)[-1]
    prefix = name.removesuffix(tail)
    if prefix == "." or not names:
        return None
    namesakes = sorted(other for other in names if re.split("[.:]", other)[-1] == tail)
    declared = len(
        re.findall(rf"""(?:name|endpoint)\s*=\s*["']{re.escape(tail)}["']""", _declarations(program, tail))
    )
    if declared > len({route.layers[0] for route in routes if route.name in namesakes}):
        return None  # its view is a library's
    has_prefix = any(other.startswith(prefix) for other in names)
    if not has_prefix and (not namesakes or source_containing(program, prefix[:-1].rpartition(":")[2])):
        meant = slip_of(name, names)  # otherwise the namespace is a library's, or has a second name
        return Fault(link.name, f"no route is named '{name}'", "warning", meant=meant) if meant else None
    meant = slip_of(name, names)
    if meant or template.engine == "jinja" or not _has_unseen_routes(program):
        return Fault(
            link.name,
            f"no route is named '{name}'",
            "warning",
            meant=meant or "".join(namesakes[:1]) or closest(name, names),
        )
    return None


def _declarations(program: Program, tail: str) -> str:
    words = re.findall(r"\w+", tail)
    return "".join(module.text for module in source_modules(program, max(words, key=len))) if words else ""


def _address_fault(program: Program, address: Word) -> Fault | None:
    """A web server or a library may answer any path, so it has to start as one of ours does."""
    segments = [segment for segment in address.text.split("/") if segment]
    if address.text.startswith(HOLE) or not segments or "." in segments[-1] or HOLE in segments[0]:
        return None
    tables = "".join(module.text for module in source_modules(program, "urlpatterns"))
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
