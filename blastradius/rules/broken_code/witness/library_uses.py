"""The checker's complaints about installed packages. One stands only if the package's source bears it out."""

import ast
import re

from blastradius.diff.patch import Patch
from blastradius.frameworks.members import assigned_on, is_meant_to_be_extended, lacks
from blastradius.frameworks.records import record_of
from blastradius.model.report import Notice
from blastradius.rules.broken_code.witness.callees import function_named
from blastradius.rules.broken_code.witness.complaints import Complaint, Verdict, with_article
from blastradius.rules.broken_code.witness.culprits import is_builtin, names_of
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.inference.values import NONE, ClassValue, Instance, ModuleValue
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.program import Callee, Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.witness.libraries import Libraries, libraries_of, package_of
from blastradius.syntax.ancestry import module_of, parent, statement_of, symbol_of
from blastradius.syntax.nodes import import_source
from blastradius.syntax.signatures import RECEIVER, Arguments, Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

_PATTERN = "library-api-misuse"
_MAY_ADD_NAMES = re.compile(
    r"\bsetattr\(|\bsys\.modules\b|__path__|__dict__|(?i:lazy_?(?:loader|module|import))"
)
_ASSIGNED = r"\.{}\b[^\n(]*(?<![=!<>+-])=(?!=)"
_SELF = (Param("self", Kind.POSITIONAL_ONLY),)
_PLAIN_METACLASSES = (None, "abc.ABCMeta")


def library_verdict(patch: Patch, complaint: Complaint) -> Verdict | None:
    """For a name that a package lacks, an attribute that its class lacks, or a call that does not bind."""
    judge = {"member": _member, "attribute": _attribute, "call": _call}.get(complaint.kind)
    libraries = libraries_of(patch.head)
    found = judge(libraries, complaint) if judge else None
    if found is None:
        return None
    verdict, paths = found
    for path in filter(is_library, paths):
        if why := libraries.disagreement(package_of(path)):
            patch.notices.append(Notice("blind-spot", f"{why}, so its uses were not judged"))
            return None
    return verdict


# A verdict, and the files on whose reading it rests.
_Found = tuple[Verdict, list[str]] | None


def _member(libraries: Libraries, complaint: Complaint) -> _Found:
    program, node = libraries.program, complaint.node
    holder, name = _asked_of_module(program, node)
    if (
        holder is None
        or not is_library(holder.path)
        or name.startswith("__")
        or not lacks(program, holder, name)
    ):
        return None
    module, dotted = program.files.module(holder.path), program.layout.module_name(holder.path)
    last, word = re.escape(dotted.rpartition(".")[2]), re.escape(name)
    if _MAY_ADD_NAMES.search(module.text) or re.search(rf"""["']{word}["']""", module.text):
        return None
    patched = (
        rf"""\b{last}{_ASSIGNED.format(word)}|setattr\(\s*[\w.]*\b{last},|modules\[["'][\w.]*\.{word}["']"""
    )
    if any(libraries.files_matching(package_of(holder.path), "", patched)):
        return None
    known = [name for name in module.outline.bindings if name.isidentifier()]
    message = f"the installed {dotted} has no '{name}'"
    return Verdict(_PATTERN, message, tuple(known), is_proved=True), [holder.path]


def _asked_of_module(program: Program, node: ast.AST) -> tuple[ModuleValue | None, str]:
    """The last module that an import or an attribute gets to, and what it asks of that."""
    if isinstance(node, ast.Attribute):
        first, *others = program.values(node.value) or [None]
        return first if isinstance(first, ModuleValue) and not others else None, node.attr
    statement, name = statement_of(node), node.name if isinstance(node, ast.alias) else ""
    written = f"{import_source(statement)}.{name}" if isinstance(statement, ast.ImportFrom) else name
    parts, holder = written.split("."), None
    for count, part in enumerate(parts, 1):
        found = program.layout.find(".".join(parts[:count]), module_of(node).path) if part else ()
        if not found:
            return holder if part.isidentifier() else None, part
        holder = found[0]
    return None, ""


def _attribute(libraries: Libraries, complaint: Complaint) -> _Found:
    program, name, (subject, flawed) = libraries.program, complaint.name, complaint.subjects[0]
    if name.startswith("_") or _may_be_a_field(program, subject):
        return None
    if len(flawed) == 1 and is_builtin(min(flawed)):
        return _misspelled_on_a_result(program, complaint, min(flawed))
    values = [value for value in program.values(subject) if value is not NONE]
    holders = [value for value in values if isinstance(value, Instance | ClassValue)]
    if not holders or len(holders) < len(values):
        holders = _classes_named(libraries, complaint)
    if not holders or not all(_surely_lacks(libraries, holder, name) for holder in holders):
        return None
    cls = holders[0].symbol
    owner = f"the class {cls.name}" if isinstance(holders[0], ClassValue) else with_article(cls.name)
    verdict = Verdict(_PATTERN, f"{owner} has no attribute '{name}'", names_of(program, cls))
    if not is_library(cls.path):
        verdict = verdict._replace(pattern="unresolved-name", after_a_change="symbol-removed")
    return verdict, [base.path for base in program.classes.lineage(cls)]


def _may_be_a_field(program: Program, subject: ast.expr) -> bool:
    """What a class body declares, as in `name = CharField()`, is often replaced by something else."""
    for source in sources_of(program, subject):
        if isinstance(source, ast.Call) and symbol_of(source).kind == "class":
            return True
        if isinstance(source, ast.Attribute) and not all(
            isinstance(owner, ModuleValue)
            or (isinstance(owner, Instance) and not program.classes.lookup(owner.symbol, source.attr))
            for owner in program.values(source.value)
        ):
            return True
    return False


def _misspelled_on_a_result(program: Program, complaint: Complaint, culprit: str) -> _Found:
    """A built-in value that a library's function says it returns. A subclass would have no near namesake."""
    sources = sources_of(program, complaint.subjects[0][0])
    callees = program.callees(sources[0]) if len(sources) == 1 and isinstance(sources[0], ast.Call) else []
    returns = [callee.symbol.function and callee.symbol.function.returns for callee in callees]
    is_declared = all(written and ast.unparse(written).lower().startswith(culprit) for written in returns)
    if not callees or not is_declared or "Did you mean" not in complaint.diagnostic.text:
        return None
    message = f"{with_article(culprit)} has no attribute '{complaint.name}'"
    return Verdict(_PATTERN, message), [callee.symbol.path for callee in callees]


def _classes_named(libraries: Libraries, complaint: Complaint) -> list[Instance | ClassValue]:
    """Where only the checker knows the class: each of that name in the packages that the file imports."""
    program, (name, *others) = libraries.program, sorted(complaint.subjects[0][1])
    module = module_of(complaint.node)
    if others or not name.isidentifier() or program.files.definitions(name):
        return []
    packages = sorted({re.split("[.:]", source)[0] for source in module.outline.imports} - {""})
    paths = [
        path
        for package in packages
        for path in libraries.files_matching(package, name, rf"^class {name}\b", plugins=False)
    ]
    found = (program.files.module(path).symbol(name) for path in paths)
    return [Instance(cls) for cls in found if cls and cls.kind == "class"]


def _surely_lacks(libraries: Libraries, holder: Instance | ClassValue, name: str) -> bool:
    program, cls, word = libraries.program, holder.symbol, re.escape(name)
    bases = [base for base in program.classes.lineage(cls) if is_library(base.path)]
    if not bases or program.classes.is_protocol(cls) or lacks(program, holder, name) != "certain":
        return False
    # A library may set it on an object that it is handed, and may hand out a subclass of its own.
    supplied = rf"""(?<!\bself){_ASSIGNED.format(word)}|setattr\(.*["']{word}["']"""
    if is_library(cls.path):
        if program.classes.lookup(cls, "__get__") or program.classes.lookup(cls, "__new__"):
            return False
        if not holder.exact:
            if any("setattr(" in base.module.text for base in bases):
                return False
            supplied += rf"|{_ASSIGNED.format(word)}|\bdef {word}\b|^[ \t]+{word}[ \t]*[:=]"
    elif is_meant_to_be_extended(cls):
        return False
    filled = r"setattr\(\s*(?:{}),".format("|".join(base.name for base in bases))
    return not any(
        any(libraries.files_matching(package, "", f"{supplied}|{filled}"))
        for package in {package_of(base.path) for base in bases}
    )


def _call(libraries: Libraries, complaint: Complaint) -> _Found:
    program, node = libraries.program, complaint.node
    call = node if isinstance(node, ast.Call) else parent(node)
    if not isinstance(call, ast.Call) or any(_may_be_a_field(program, one) for one, _ in complaint.subjects):
        return None
    callees = program.callees(call) or _named_by_the_checker(program, complaint, call)
    if not callees or not all(is_library(callee.symbol.path) for callee in callees):
        return None
    signatures = [_signature(program, callee) for callee in callees]
    misfits = [
        (callee, signature)
        for callee, signature in zip(callees, signatures, strict=True)
        if signature and not signature.bind(callee.arguments).fits
    ]
    if len(misfits) < len(callees) or any(_may_be_replaced(libraries, callee) for callee in callees):
        return None
    callee, signature = misfits[0]
    if not (wrong := _misfit(signature, callee.arguments, getattr(node, "arg", None))):
        return None
    name = callee.receiver.symbol.name if callee.receiver and callee.symbol.is_special else callee.symbol.name
    is_proved = all(
        one.confidence == "certain" and (one.receiver is None or one.receiver.exact) for one in callees
    )
    known = tuple(param.name for param in signature.params)
    verdict = Verdict(_PATTERN, f"{name}() {wrong}", known, is_proved=is_proved)
    return verdict, [one.symbol.path for one in callees]


def _named_by_the_checker(program: Program, complaint: Complaint, call: ast.Call) -> list[Callee]:
    """A method, on a receiver whose class our own inference cannot tell."""
    method = function_named(program, complaint)
    if not method or not method.owner or method.is_special or "staticmethod" in method.decorators:
        return []
    return [Callee(method, "likely", Arguments.of(call).after(RECEIVER), Instance(method.owner))]


def _signature(program: Program, callee: Callee) -> Signature | None:
    """None where a decorator, a metaclass or a second definition may make it take something else."""
    symbol, receiver = callee.symbol, callee.receiver
    if isinstance(receiver, ClassValue) and (symbol.kind == "class" or symbol.is_special):
        if _metaclass_steps_in(program, receiver.symbol):
            return None
        if record := record_of(program, receiver.symbol):
            return (
                record.signature._replace(params=(*_SELF, *record.signature.params))
                if record.is_plain
                else None
            )
        if any(cls.decorators for cls in program.classes.lineage(receiver.symbol)):
            return None
    is_single = sum("overload" not in binding.decorators for binding in symbol.bindings) == 1
    if not symbol.function or not is_single or not program.keeps_signature(symbol):
        return None
    return Signature.of(symbol.function)


def _metaclass_steps_in(program: Program, cls: Symbol) -> bool:
    metaclass = program.classes.metaclass(cls)
    makers = [hook for base in program.classes.lineage(cls) if (hook := base.member("__init_subclass__"))]
    if isinstance(metaclass, Symbol):
        outside = {*program.classes.outside_bases(metaclass)} - {"builtins.type", *_PLAIN_METACLASSES}
        if outside or program.classes.lookup(metaclass, "__call__"):
            return True
        makers += program.classes.lineage(metaclass)
    elif metaclass not in _PLAIN_METACLASSES:
        return True
    return any(re.search(r"""["']__init__["']|\.__init__\s*=""", decorated_source_of(one)) for one in makers)


def _may_be_replaced(libraries: Libraries, callee: Callee) -> bool:
    """Whether a patch from outside, or a subclass's method, may take the call in its place."""
    program, symbol = libraries.program, callee.symbol
    package, word = package_of(symbol.path), re.escape(symbol.name)
    holder = symbol.owner.name if symbol.owner else program.layout.module_name(symbol.path).rpartition(".")[2]
    is_patched = any(libraries.files_matching(package, symbol.name, rf"\b{holder}{_ASSIGNED.format(word)}"))
    if is_patched or (not symbol.is_special and assigned_on(program, symbol.name)):
        return True
    if callee.receiver is None or callee.receiver.exact:
        return False
    others = program.classes.overrides(symbol)
    if is_library(callee.receiver.symbol.path):
        paths = libraries.files_matching(package, symbol.name, rf"^[ \t]+(?:async )?def {word}\(")
        namesakes = [other for path in paths for other in program.files.module(path).named(symbol.name)]
        owner = callee.receiver.symbol
        others += [
            other for other in namesakes if other.owner and program.classes.is_subclass(other.owner, owner)
        ]
    return any(
        not other.function or Signature.of(other.function).bind(callee.arguments).fits for other in others
    )


def _misfit(signature: Signature, arguments: Arguments, keyword: str | None) -> str:
    """In our words. An unknown keyword is told where it stands, since a missing one is often its echo."""
    bound = signature.bind(arguments)
    if keyword or bound.unexpected:
        is_unknown = keyword in bound.unexpected and not signature.get(keyword or "")
        is_positional = not keyword and all(map(signature.get, bound.unexpected))
        if is_positional:
            return f"takes '{bound.unexpected[0]}' only by position"
        return f"has no parameter '{keyword}'" if is_unknown else ""
    if bound.missing:
        return f"requires '{bound.missing[0]}'; this call does not pass it"
    if bound.repeated:
        return f"gets '{bound.repeated[0]}' twice"
    return f"gets {bound.surplus} more by position than it takes"
