"""A script or a form and its route no longer agree on an address, or on the fields that pass."""

from collections.abc import Iterable

from blastradius.diff.patch import Patch
from blastradius.frameworks.clients.script_files import is_script
from blastradius.frameworks.templates.locations import has_engine, may_be_template
from blastradius.frameworks.web.routes import has_routes
from blastradius.rules.shared.evidence import Evidence, detector


@detector("client-contract-broken")
def client_contract_broken(patch: Patch) -> Iterable[Evidence]:
    may_matter = patch.source_changes or any(is_script(patch.head, path) for path in patch.changed_paths)
    if not may_matter or not (has_routes(patch.head) or has_routes(patch.base)):
        return ()
    from blastradius.rules.clients.suspects import suspect_scripts

    if not (suspects := suspect_scripts(patch)):
        return ()
    from blastradius.rules.clients.faults import introduced_faults

    return introduced_faults(patch, suspects)


@detector("client-contract-broken")
def form_broken(patch: Patch) -> Iterable[Evidence]:
    if not (any(map(may_be_template, patch.head.snapshot.files)) and has_engine(patch.head)):
        return ()
    from blastradius.rules.clients.form_suspects import suspect_templates

    if not (suspects := suspect_templates(patch)):
        return ()
    from blastradius.rules.clients.form_fields import broken_forms

    return broken_forms(patch, suspects)
