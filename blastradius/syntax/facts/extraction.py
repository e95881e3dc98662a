"""Reads a blob's outline off its statements. Expressions are left alone, which keeps it fast."""

import ast

from blastradius.syntax.facts.bulk import check_nesting
from blastradius.syntax.facts.outline import BindingKind, Outline, UnreadableError
from blastradius.syntax.facts.reading import Reading, read
from blastradius.syntax.facts.splices import compact
from blastradius.syntax.nodes import (
    DefinitionNode,
    blocks,
    dotted,
    first_line,
    import_source,
    last_name,
    string_of,
    targets_of,
)

_WITHOUT_BINDINGS = {ast.Return, ast.Raise, ast.Assert, ast.Pass, ast.Break, ast.Continue, ast.Delete}
_ASSIGNMENTS = {ast.Assign, ast.AnnAssign, ast.AugAssign}


def extract(content: bytes) -> Outline:
    """The outline of a blob; for one that cannot be read, an outline that says why."""
    try:
        return outline_of(read(content))
    except UnreadableError as error:
        return Outline.unreadable(str(error), error.refusal)


def outline_of(reading: Reading) -> Outline:
    """The outline of a file that has been parsed."""
    return _Extraction(reading).outline()


class _Scope:
    def __init__(self, qualname: str, kind: str, owner: str = "", receiver: str = "") -> None:
        self.prefix = f"{qualname}." if qualname else ""
        self.qualname = qualname
        self.kind = kind
        self.owner = owner  # the class whose instance is called `receiver` here
        self.receiver = receiver
        self.globals: set[str] = set()


class _Extraction:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._type_parameters = list(reading.type_parameters)
        self._lines = reading.text.split("\n")
        self._found = Outline({}, [], [], [], {}, [], [], None)
        self._loads: list[tuple[int, str, bool]] = []
        self._exports: list[str] | None = None
        self._exports_are_computed = False

    def outline(self) -> Outline:
        reading = self._reading
        self._cut(reading.tree.body, "")
        self._read(reading.tree.body, _Scope("", "module"))
        return self._found._replace(
            exports=None if self._exports_are_computed else self._exports,
            rewritten=reading.text if reading.is_rewritten else None,
            type_parameters=self._type_parameters,
            caveat=reading.caveat,
            loads=self._loads,
            refusal=reading.refusal,
        )

    def _cut(self, body: list[ast.stmt], scope: str) -> None:
        ends, scopes = self._found.chunk_ends, self._found.chunk_scopes
        for statement in body:
            if isinstance(statement, ast.ClassDef) and self._starts_its_line(statement.body[0]):
                self._found.class_heads.append(len(ends))
                ends.append(first_line(statement.body[0]) - 1)
                scopes.append(scope)
                self._cut(statement.body, f"{scope}.{statement.name}" if scope else statement.name)
                continue
            last = statement.end_lineno or statement.lineno
            if ends and statement.lineno <= ends[-1]:
                ends[-1] = last
            else:
                ends.append(last)
                scopes.append(scope)
            check_nesting(statement, self._lines[first_line(statement) - 1 : last])

    def _starts_its_line(self, statement: ast.stmt) -> bool:
        line = self._lines[first_line(statement) - 1]
        if first_line(statement) != statement.lineno:
            return line.lstrip().startswith("@")
        return not line[: statement.col_offset].strip()

    def _read(self, body: list[ast.stmt], scope: _Scope) -> None:
        # An explicit stack, because a long `elif` chain nests as deeply as it is long.
        pending = [(statement, False) for statement in reversed(body)]
        while pending:
            statement, conditional = pending.pop()
            kind = type(statement)
            if kind in _WITHOUT_BINDINGS:
                continue
            if isinstance(statement, ast.Expr):
                if scope.kind == "module" and isinstance(statement.value, ast.Call):
                    self._exports_are_computed |= dotted(statement.value.func).startswith("__all__.")
            elif kind in _ASSIGNMENTS:
                self._assign(statement, scope, conditional)
            elif isinstance(statement, DefinitionNode):
                self._define(statement, scope, conditional)
            elif isinstance(statement, ast.Import | ast.ImportFrom):
                self._import(statement, scope, conditional)
            elif isinstance(statement, ast.Global):
                scope.globals.update(statement.names)
            else:
                self._note_type_parameters(statement)
                self._assign(statement, scope, True)
                inner = [nested for block in blocks(statement) for nested in block]
                pending.extend([(nested, True) for nested in reversed(inner)])

    def _bind(
        self, qualname: str, kind: BindingKind, statement: ast.stmt, conditional: bool, detail: str = ""
    ) -> None:
        record = kind, first_line(statement), statement.end_lineno or statement.lineno, conditional, detail
        self._found.bindings.setdefault(qualname, []).append(record)

    def _note_type_parameters(self, statement: ast.stmt) -> None:
        if listed := getattr(statement, "type_params", None):  # on Python 3.12 and later
            names, written = [parameter.name for parameter in listed], ",".join(map(ast.unparse, listed))
            record = statement.lineno, statement.end_lineno or 0, names, compact(written)
            self._type_parameters.append(record)

    def _define(self, node: DefinitionNode, scope: _Scope, conditional: bool) -> None:
        self._note_type_parameters(node)
        qualname = scope.prefix + node.name
        decorators = " ".join([last_name(decorator) or "?" for decorator in node.decorator_list])
        if isinstance(node, ast.ClassDef):
            self._bind(qualname, "class", node, conditional, decorators)
            self._read(node.body, _Scope(qualname, "class"))
            return
        self._bind(qualname, "function", node, conditional, decorators)
        owner, receiver = scope.owner, scope.receiver
        positional = node.args.posonlyargs or node.args.args
        if scope.kind == "class" and positional and "staticmethod" not in decorators:
            owner, receiver = scope.qualname, positional[0].arg
        self._read(node.body, _Scope(qualname, "function", owner, receiver))

    def _assign(self, statement: ast.stmt, scope: _Scope, conditional: bool) -> None:
        for target in targets_of(statement):
            if isinstance(target, ast.Name):
                if scope.kind != "function":
                    keeps_earlier = conditional or isinstance(statement, ast.AugAssign)
                    self._bind(scope.prefix + target.id, "variable", statement, keeps_earlier)
                    if scope.kind == "module" and target.id == "__all__":
                        self._export(statement)
                elif target.id in scope.globals:
                    self._bind(target.id, "variable", statement, True)
            elif (
                isinstance(target, ast.Attribute)
                and isinstance(target.value, ast.Name)
                and target.value.id == scope.receiver
            ):
                stores = self._found.stores.setdefault(scope.owner, {})
                stores.setdefault(target.attr, []).append(target.lineno)

    def _export(self, statement: ast.stmt) -> None:
        value = getattr(statement, "value", None)
        names = (
            [string_of(name) for name in value.elts] if isinstance(value, ast.List | ast.Tuple) else [None]
        )
        self._exports_are_computed |= None in names
        self._exports = [*(self._exports or ()), *filter(None, names)]

    def _import(self, statement: ast.Import | ast.ImportFrom, scope: _Scope, conditional: bool) -> None:
        for alias in statement.names:
            name, source = imported(statement, alias)
            self._found.imports.append(alias.name if isinstance(statement, ast.Import) else source)
            if scope.kind == "module" and not getattr(statement, "is_lazy", False):
                self._loads.append((statement.lineno, self._found.imports[-1], conditional))
            if name == "*":
                self._found.star_imports.append(source.removesuffix(":*"))
            elif scope.kind != "function":
                self._bind(scope.prefix + name, "import", statement, conditional, source)
            elif name in scope.globals:
                self._bind(name, "import", statement, True, source)


def imported(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> tuple[str, str]:
    """The name that an import binds, and what to: `module` or `module:name`."""
    if isinstance(statement, ast.ImportFrom):
        return alias.asname or alias.name, f"{import_source(statement)}:{alias.name}"
    if alias.asname:
        return alias.asname, alias.name
    package = alias.name.partition(".")[0]
    return package, package
