"""What one view says of one name of a library's module or class."""

import re
from typing import Literal, NamedTuple

from blastradius.diff.dependencies.view import View
from blastradius.semantic.inference.values import ModuleValue
from blastradius.syntax.symbols import Symbol

# The fixed start or end of a computed name, as in `f"is_{colour}"` or `colour + "_level"`.
_PREFIX = re.compile(r"""["'](\w{2,}_)(?:\{|%s|["'] *\+)""")
_SUFFIX = re.compile(r"""(?:\}|%s|\+ *["'])(_\w{2,})["']""")


class Member(NamedTuple):
    state: Literal["found", "missing", "unknown"]
    # Its definition, or the module that it is.
    symbol: Symbol | None = None
    module: ModuleValue | None = None
    # For a name that the library takes from another package: what it is called there.
    outside: str = ""
    # Whether nothing that we cannot read could supply a missing one.
    is_sure: bool = True
    is_deprecated: bool = False


UNTOLD = Member("unknown")


def is_set_from_outside(view: View, holder: str, name: str) -> bool:
    pattern = rf"""(?<!\bself)(?<!\bcls)(?<=\w)\.{name}[ \t]*=(?!=)|setattr\(.*["']{name}["']"""
    return any(not holder or holder in module.text for module in view.modules_matching(name, pattern))


def may_spell(text: str, name: str) -> bool:
    """Whether the code has the name in a string, whole or to be put together."""
    is_built = name.startswith(tuple(_PREFIX.findall(text))) or name.endswith(tuple(_SUFFIX.findall(text)))
    return is_built or re.search(rf"""["']{name}["']""", text) is not None
