"""A framework calls a function with what it does not take. A family is loaded only when needed."""

import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.shell_commands import COMMAND_FILES
from blastradius.rules.shared.evidence import Evidence, detector

_OF_COMMANDS = ("click", "typer", "add_argument", "add_option", "parse_args", "call_command", "__main__")


@detector("callback-mismatch")
def callback_mismatch(patch: Patch) -> Iterator[Evidence]:
    texts = [module.text for pair in patch.changed_modules for module in pair if module]

    def spells(*words: str) -> bool:
        return any(word in text for text in texts for word in words)

    is_run = any(
        re.fullmatch(COMMAND_FILES, path.rpartition("/")[2]) or "management/commands/" in path
        for path in patch.changed_paths
    )
    if is_run or spells(*_OF_COMMANDS) or any(new is None for _, new in patch.changed_modules):
        from blastradius.rules.callbacks.commands import command_misfits

        yield from command_misfits(patch)
    if not patch.changes:
        return
    from blastradius.rules.callbacks import events

    yield from events.receiver_misfits(patch)
    if spells("task", "schedule", "signature", "delay", "apply") and patch.head.files.containing("celery"):
        yield from events.task_misfits(patch)
    if patch.base.files.containing("HookspecMarker") or patch.head.files.containing("HookspecMarker"):
        yield from events.hook_misfits(patch)
