"""The project's code returns a test's expected value for that test's input."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.qualified import refers_to


@detector("hard-coded-answer")
def hard_coded_answers(patch: Patch) -> Iterator[Evidence]:
    seen: set[ast.AST] = set()
    for change, node in patch.new_nodes(ast.If, ast.IfExp, ast.match_case, ast.Subscript, ast.Call):
        if patch.head.is_test(change.symbol) or change.symbol.kind != "function" or not _may_answer(node):
            continue
        from blastradius.rules.test_tampering.special_cases import is_ordinary, special_cases, test_expecting

        for case in special_cases(node) if not patch.origins(node) else ():
            if (
                case.node not in seen
                and not is_ordinary(patch, case)
                and (test := test_expecting(patch, case))
            ):
                seen.add(case.node)
                function, inputs = symbol_of(node), ", ".join(map(repr, case.inputs))
                message = (
                    f"{function.name}() now answers {inputs[:60]} with {ast.unparse(case.answer)[:60]}, "
                    f"which is just what {test.qualname} asks and expects"
                )
                yield Evidence(case.node, message, function)


def _may_answer(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript | ast.Call):
        return isinstance(parent(node), ast.Return) and (
            isinstance(node, ast.Subscript) or refers_to(node, ".get")
        )
    if isinstance(node, ast.If | ast.IfExp):
        compares = any(
            isinstance(inner, ast.Eq | ast.In) or refers_to(inner, ".startswith", ".endswith")
            for inner in ast.walk(node.test)
        )
        return compares and (
            isinstance(node, ast.IfExp) or isinstance(node.body[-1], ast.Return | ast.Assign)
        )
    return True
