"""The modules that hold detectors. Their helpers are loaded only by a detector that needs them."""

import importlib
from collections.abc import Mapping
from functools import cache

from blastradius.rules.shared.evidence import REGISTERED, Detector

_MODULES = {
    "broken_code": [
        "import_cycles",
        "mistaken_forms",
        "slips",
        "syntax_errors",
        "unbound_locals",
        "undefined_names",
        "wrong_arguments",
    ],
    "callbacks": ["mismatches"],
    "clients": ["contracts"],
    "config": ["names"],
    "contracts": [
        "arguments",
        "call_styles",
        "configured_paths",
        "defaults",
        "fields",
        "ignored_keywords",
        "model_paths",
        "overrides",
        "public_api",
        "removed_symbols",
        "spelled_members",
        "stale_mocks",
        "stand_ins",
        "unawaited",
        "unresolved_names",
    ],
    "database": ["conflict", "drift", "uncascaded", "unsafe"],
    "dependencies": ["missing", "moved_pins"],
    "exceptions": ["exception_types", "swallowed_errors"],
    "omissions": ["blindness", "unfixed_twins", "untested_boundaries", "untested_errors"],
    "side_effects": ["lost_events", "stale_caches"],
    "templates": ["references"],
    "test_tampering": ["bypass", "hard_coding", "softening", "vacuous"],
    "values": ["dict_keys", "return_shapes", "unguarded_none", "widened_returns"],
    "web": ["guarding", "handlers", "responses", "routes", "trust", "url_arguments"],
}


@cache
def built_in() -> Mapping[str, Detector]:
    for subject, modules in _MODULES.items():
        for module in modules:
            importlib.import_module(f"{__package__}.{subject}.{module}")
    return dict(sorted(REGISTERED.items()))
