"""An environment variable or a setting changed in one place, and not in the others."""

import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.plain_files import is_dotenv
from blastradius.syntax.edited_code import head_text

_PASSES_A_NAME = r"""\w[(\[]\s*["'][A-Z][A-Z0-9]*_[A-Z0-9_]+["']"""


@detector("config-drift")
def config_drift(patch: Patch) -> Iterator[Evidence]:
    changes = patch.source_changes
    text = "\n".join(head_text(clause) for change in changes for clause in (*change.added, *change.dropped))
    has_fields = any(change.symbol.owner and "Settings" in change.symbol.module.text for change in changes)
    constants = [change.base for change in changes if change.base and change.base.name.isupper()]
    examples = [path for path in patch.changed_paths if is_dotenv(path) and path in patch.base.snapshot.files]
    modules = {change.symbol.module for change in changes}
    aliases = {name for module in modules for alias, name in module.aliases.items() if alias in text}
    text += "".join(f" {name}( {name}." for name in aliases)
    found = []
    if (
        has_fields
        or examples
        or "env" in text
        or "config(" in text
        or any("env" in constant.module.text for constant in constants)
        or re.search(_PASSES_A_NAME, text)
    ):
        from blastradius.rules.config import env_drift

        found += list(env_drift.after_code_changes(patch))
        for path in (example for example in examples if example in patch.head.snapshot.files):
            found += env_drift.after_file_changes(patch, path)
    if constants or "config" in text or "settings." in text:
        from blastradius.rules.config import setting_drift

        found += setting_drift.after_removals(patch) if constants or "config" in text else ()
        found += setting_drift.after_new_reads(patch) if "settings." in text else ()
    for drift in {(drift.at, drift.name): drift for drift in reversed(found)}.values():
        yield Evidence(drift.at, drift.message, drift.name, often_unwanted=drift.often_unwanted)
