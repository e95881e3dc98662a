"""Django's bulk writes, which do not send the signals that `save` does."""

from __future__ import annotations

from blastradius.frameworks.orm.writes import writes_in
from blastradius.frameworks.signals import SAVES, subscriptions
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import last_name
from blastradius.syntax.symbols import Symbol

_SILENT = ("update", "aupdate", "bulk_update", "bulk_create")
_MOST_FILES = 12


def bypassed_receiver(base: Program, old: Symbol, head: Program, new: Symbol) -> Symbol | None:
    """A receiver of a model that the function used to save, and now writes only in bulk."""
    before, after = writes_in(base, old), writes_in(head, new)
    if any(last_name(it.call) in SAVES for it in after) or not any(
        last_name(it.call) in SAVES for it in before
    ):
        return None
    known = [it.model.name for it in before if it.model and last_name(it.call) in _SILENT]
    models = [it.model.name for it in after if it.model and it.model.name not in known]
    paths = sorted(head.files.containing("post_save") | head.files.containing("pre_save"))
    for module in head.files.modules([it for it in paths if not head.layout.is_test(it)][:_MOST_FILES]):
        for function in module.symbols_of_kind("function"):
            for it in subscriptions(head, function):
                if it.name in ("post_save", "pre_save") and last_name(it.sender) in models:
                    return function
    return None
