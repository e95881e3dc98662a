"""What a class gets from a base in the standard library. No module is imported to find that out."""

import builtins
import collections.abc
import enum
import io
import re
from functools import cache

from blastradius.semantic.witness.stubs import standard_stubs

# Their classes keep all that an instance has in their own namespace.
_PLAIN_MODULES = {
    "builtins": builtins,
    "collections.abc": collections.abc,
    "typing": collections.abc,
    "enum": enum,
    "io": io,
}


@cache
def sure_members(base: str) -> frozenset[str]:
    """All members of a built-in type, an abstract container, a stream or an enum. Of others, none."""
    module, _, name = base.rpartition(".")
    cls = getattr(_PLAIN_MODULES.get(module), name, None)
    return (
        frozenset(it for above in cls.__mro__ for it in vars(above)) if isinstance(cls, type) else frozenset()
    )


def seems_inherited(base: str, name: str) -> bool:
    """Whether the base has the member or, if that cannot be told, some class of its package."""
    return name in (sure_members(base) or _members_in_stubs(base.partition(".")[0]))


def may_inherit(base: str, name: str) -> bool:
    """Beyond `seems_inherited`: classes inherit across packages, and stubs omit private members."""
    if sure_members(base):
        return base.startswith("enum.") and name.startswith("_")
    return name.startswith("_") or name in _members_in_stubs("*")


@cache
def _members_in_stubs(package: str) -> frozenset[str]:
    folder = standard_stubs()
    stubs = [*folder.glob(f"{package}.pyi"), *folder.glob(f"{package}/**/*.pyi")]
    member = re.compile(r"(?m)^ +(?:(?:async )?def (\w+)|(\w+)(?::| =).*[^,\n]$)")
    return frozenset("".join(it) for stub in stubs for it in member.findall(stub.read_text(encoding="utf-8")))
