"""The edits that follow a library's name to its new module, or a keyword to its new name."""

import ast

from blastradius.diff.dependencies.verdict import Judged
from blastradius.model.report import Edit
from blastradius.rules.shared.evidence import edit
from blastradius.rules.shared.rewrites import import_moved, keyword_renamed
from blastradius.syntax.ancestry import call_of, span_of, text_of
from blastradius.syntax.nodes import string_of


def edits_for(use: Judged) -> tuple[Edit, ...]:
    node, verdict = use
    if call := call_of(node):
        names = dict(verdict.renamed)
        return tuple(keyword_renamed(it, names[it.arg]) for it in call.keywords if it.arg in names)
    if isinstance(node, ast.alias) and verdict.new_home:
        return import_moved(node, verdict.new_home, node.name)
    if (path := string_of(node)) and verdict.new_home and path in (text := text_of(node)):
        mended = text.replace(path, verdict.new_home + path[len(verdict.name.rpartition(".")[0]) :])
        return (edit(span_of(node), text, mended),)
    return ()
