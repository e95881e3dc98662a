"""A template, or code that renders one, names something that is not there."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.locations import has_engine, may_be_template
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.syntax.qualified import real_name

_LINKING = ("redirect", "reverse", "reverse_lazy", "url_for", "HttpResponseRedirect")


@detector("template-reference-broken")
def template_reference_broken(patch: Patch) -> Iterator[Evidence]:
    if not _has_templates(patch):
        return
    from blastradius.rules.templates import attributes, compared_values, context_keys, files, tag_uses

    for subject in (files, tag_uses, context_keys, attributes, compared_values):
        yield from subject.broken(patch)


@detector("route-changed")
def link_broken(patch: Patch) -> Iterator[Evidence]:
    calls = [
        call
        for change, call in patch.new_nodes(ast.Call)
        if real_name(call) in _LINKING and not patch.head.is_test(change.symbol)
    ]
    if (calls or any(map(may_be_template, patch.changed_paths))) and has_engine(patch.head):
        from blastradius.rules.templates import new_links

        yield from new_links.broken(patch)
        yield from new_links.broken_in_python(patch, calls)


def _has_templates(patch: Patch) -> bool:
    sides = (patch.head, patch.base)
    return any(any(map(may_be_template, side.snapshot.files)) for side in sides) and has_engine(patch.head)
