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
    if any(last_name(write.call) in SAVES for write in after) or not any(
        last_name(write.call) in SAVES for write in before
    ):
        return None
    known = [write.model.name for write in before if write.model and last_name(write.call) in _SILENT]
    models = [write.model.name for write in after if write.model and write.model.name not in known]
    paths = sorted(head.files.containing("post_save") | head.files.containing("pre_save"))
    for module in head.files.modules([path for path in paths if not head.layout.is_test(path)][:_MOST_FILES]):
        for function in module.symbols_of_kind("function"):
            for subscription in subscriptions(head, function):
                if (
                    subscription.name in ("post_save", "pre_save")
                    and last_name(subscription.sender) in models
                ):
                    return function
    return None
