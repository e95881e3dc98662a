"""Django's bulk writes, which do not send the signals that `save` does."""

from blastradius.frameworks.orm.writes import writes_in, writes_reached
from blastradius.frameworks.signals import SAVES, subscriptions
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

_SILENT = (".update", ".aupdate", ".bulk_update", ".bulk_create")
_SIGNALS = ("post_save", "pre_save")


def bypassed_receiver(base: Program, old: Symbol, head: Program, new: Symbol) -> Symbol | None:
    """A receiver of a model that the function used to save, and now writes only in bulk."""
    before, after = writes_in(base, old), writes_in(head, new)
    saved, saves = (any(real_name(write.call) in SAVES for write in writes) for writes in (before, after))
    if saves or not saved:
        return None
    known = {write.model.name for write in before if write.model and refers_to(write.call, *_SILENT)}
    models = {write.model.name for write in after if write.model} - known
    for module in head.files.modules(
        sorted(source_containing(head, *_SIGNALS) & source_containing(head, *models))
    ):
        for function in module.symbols_of_kind("function"):
            if any(
                heard.name in _SIGNALS and real_name(heard.sender) in models
                for heard in subscriptions(head, function)
            ):
                return function
    return None


def is_sent_by_saving(base: Program, old: Symbol, head: Program, new: Symbol, signal: str) -> bool:
    """Whether a signal that was sent by hand after a bulk write now comes from saving row by row."""
    if signal not in _SIGNALS:
        return False
    was_in_bulk, is_in_bulk = (
        [refers_to(write.call, *_SILENT) for _, write in writes_reached(*side) if write.kind != "delete"]
        for side in ((base, old), (head, new))
    )
    return sum(is_in_bulk) < sum(was_in_bulk) and not all(is_in_bulk)
