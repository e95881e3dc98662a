"""Seeded families of record classes, as source text."""

import random
import re

HEAD = """\
import dataclasses, functools, typing
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import Annotated, ClassVar, Final, Generic, NamedTuple, Optional, TypeVar
import attr, attrs, pydantic
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, PrivateAttr, model_validator
T = TypeVar("T")
YES = True
KEY = "key"
STRICT = ConfigDict(extra="forbid")
SHARED = Field(default=3)
Port = Annotated[int, Field(default=80)]
Positive = Annotated[int, Field(gt=0)]
Keyed = Annotated[T, Field(alias="keyed")]
def computed(value): return value
def hidden(): return field(default=1, kw_only=True)
def camel(name): return Field(alias=name.upper())
quiet = functools.partial(attrs.field, init=False)
def with_key(cls, data): return {"a": 1, "b": 1, **data} if isinstance(data, dict) else data
"""
NAMES = "abcd"

_PLAIN = ["N: int", "N: int", "N: int", "N: int = 1", "N: 'int' = 1", "N: ClassVar[int] = 1"]
_DATACLASS = [
    *_PLAIN,
    "N = 1",
    "N: 'ClassVar[int]' = 1",
    "N: Final[int] = 1",
    "N: int = field()",
    "N: int = field(default=1)",
    "N: int = field(default_factory=int)",
    "N: int = field(kw_only=True)",
    "N: int = field(kw_only=False, default=1)",
    "N: int = field(kw_only=YES)",
    "N: int = field(init=False, default=1)",
    "N: int = dataclasses.field(default=dataclasses.MISSING)",
    "N: InitVar[int]",
    "N: InitVar[int] = 1",
    "_: KW_ONLY\n    N: int",
]
_ATTRS = [
    *_PLAIN,
    "_N: int",
    "N = attr.ib()",
    "N = attr.ib(1)",
    "_N = attrs.field(default=1)",
    "N: int = attrs.field()",
    "N: int = attrs.field(factory=int)",
    "N: int = attrs.Factory(int)",
    "N: int = attrs.field(kw_only=True)",
    "N: int = attrs.field(init=False)",
    "N: int = attrs.field(alias='N_in')",
    "N: int = attr.ib(default=attr.NOTHING)",
    "N: int = attrs.field()\n    @N.default\n    def _made_N(self): return 1",
]
_PYDANTIC = [
    *_PLAIN,
    "_N: int = PrivateAttr(1)",
    "N: Optional[int]",
    "N: int | None = None",
    "N: int = ...",
    "N: int = Field()",
    "N: int = Field(..., gt=0)",
    "N: int = Field(1)",
    "N: int = Field(default_factory=int)",
    "N: int = Field(init=False)",
    "N: int = SHARED",
    "N: int = Field(alias='N_in')",
    "N: int = Field(alias=KEY)",
    "N: int = Field(validation_alias='N_in')",
    "N: int = Field(1, alias='key', validation_alias='N_in')",
    "N: int = Field(serialization_alias='N_in')",
    "N: Port",
    "N: 'Port'",
    "N: Positive",
    "N: Keyed[int]",
    "N: Optional[Port]",
    "N: Annotated[Port, Field(alias='N_in')]",
    "N: Annotated[int, SHARED]",
    "N: Annotated[int, Field(alias='key')] = Field(gt=0)",
    "N: int | list[Annotated[int, Field(alias='N_in')]]",
]
_CONFIGS = [
    "model_config = STRICT",
    "model_config = ConfigDict(extra='forbid', populate_by_name=False)",
    "model_config = {'extra': 'allow'}",
    "model_config = ConfigDict(extra='ignore', frozen=YES)",
    "class Config: extra = 'forbid'",
]
# Each style's class heads, the lines of a body, and lines that the product may decline to judge.
STYLES = {
    "dataclass": (
        [
            *["@dataclass\nclass C(B)"] * 3,
            "@dataclass(kw_only=True)\nclass C(B)",
            "@dataclass(kw_only=YES)\nclass C(B)",
            "@dataclasses.dataclass(slots=True)\nclass C(B)",
            "class C(B)",
        ],
        _DATACLASS,
        [
            "N: int = hidden()",
            "N: int = field(init=computed(False), default=1)",
            "N: int = field(**{'default': 1})",
            "if computed(False):\n        N: int",
            "N: int\n    @property\n    def N(self): return 1\n    @N.setter\n    def N(self, value): pass",
            "def __init__(self, *args, **kwargs): pass",
        ],
    ),
    "attrs": (
        [
            *["@attrs.define\nclass C(B)", "@attr.s\nclass C(B)"] * 2,
            "@attrs.define(slots=False, kw_only=True)\nclass C(B)",
            "@attrs.define(slots=False, auto_attribs=False)\nclass C(B)",
            "@attr.s(auto_attribs=True)\nclass C(B)",
            "@attr.s(kw_only=True)\nclass C(B)",
            "@attr.dataclass\nclass C(B)",
            "class C(B)",
        ],
        _ATTRS,
        ["N: int = quiet()", "N = quiet()", "N: int = attrs.field(alias=computed('key'))"],
    ),
    "pydantic": (
        [*["class C(B, BaseModel)"] * 4, "class C(B, BaseModel, extra='forbid')", "class C(B)"],
        _PYDANTIC + _CONFIGS,
        [
            "N: int = camel('N')",
            "N: Final[int] = 1",
            "N: int = Field(**{'alias': 'key'})",
            "N: int = Field(validation_alias=AliasChoices('N', 'key'))",
            "N: int = Field(1, validation_alias=AliasPath('key', 0))",
            "model_config = ConfigDict(populate_by_name=True, extra='forbid')",
            "model_config = ConfigDict(validate_by_name=True, validate_by_alias=False)",
            "model_config = ConfigDict(alias_generator=str.upper)",
            "model_config = ConfigDict(extra=computed('allow'))",
            "model_config = STRICT | {'extra': 'allow'}",
            "_fill = model_validator(mode='before')(with_key)",
        ],
    ),
    "pydantic dataclass": (
        [
            "@pydantic.dataclasses.dataclass\nclass C(B)",
            "@pydantic.dataclasses.dataclass(config=STRICT)\nclass C(B)",
            "@pydantic.dataclasses.dataclass(kw_only=True)\nclass C(B)",
        ],
        [*_PLAIN, "N: int = field(default_factory=int)", "N: int = field(kw_only=True)"],
        [
            "N: int = Field(1)",
            "N: int = Field(kw_only=True)",
            "N: int = Field(alias='key')",
            "N: Port",
            "N: int = Field(1, init=False)",
            "N: int = Field()",
        ],
    ),
    "settings": (
        ["class C(B, BaseSettings)"],
        [*_PLAIN, "N: int = Field(1, alias='N_in')", "N: int = Field(1, validation_alias='KEY')", *_CONFIGS],
        ["model_config = ConfigDict(populate_by_name=True)", "model_config = dict(case_sensitive=True)"],
    ),
    "namedtuple": (["class C(NamedTuple)", "class C(B)"], [*_PLAIN[:5], "N = 1"], []),
}


def family(style, seed):
    """The source of up to four classes that build on each other, and whether all of it can be read."""
    chance = random.Random(f"{style} {seed}")
    heads, readable, obscure = STYLES[style]
    is_readable = not obscure or chance.random() < 0.7
    lines, names, is_settled = [], [], True
    for number in range(chance.randint(1, 4)):
        bases = sorted(chance.sample(names, min(len(names), chance.choice([0, 1, 1, 1, 2]))), reverse=True)
        head = chance.choice(heads).replace("(B, ", f"({''.join(f'{base}, ' for base in bases)}")
        names.append(f"C{seed}_{number}")
        # pydantic's versions differ in which of two bases gives a field.
        is_settled &= not ("Base" in heads[0] and (len(bases) > 1 or "Base" not in head))
        lines.append(
            head.replace("(B)", f"({', '.join(bases)})").replace("class C(", f"class {names[-1]}(") + ":"
        )
        body = [
            _named(chance.choice(readable if is_readable or chance.random() < 0.6 else obscure), name)
            for name in chance.sample(NAMES, chance.randint(0, 3))
        ]
        configs = [line for line in body if "onfig" in line]
        body = [line for line in body if line not in configs[1:]]
        lines += [f"    {line}" for line in sorted(body, key=lambda line: " = " in line) or ["pass"]]
    return "\n".join(lines) + "\n", names, is_readable and is_settled


def _named(line, name):
    return re.sub(r"(?<![A-Za-z])N(?![A-Za-z])", name, line)
