"""What must hold between a file, its chunks and its words."""

import ast

from blastradius.syntax.facts.extraction import extract
from blastradius.syntax.facts.source import parse
from blastradius.syntax.facts.words import WordContext, words_of
from blastradius.syntax.nodes import DefinitionNode, last_name
from blastradius.syntax.symbols import Module


def module_of(content):
    return Module("file.py", extract(content), lambda: content)


def disagreements(content):
    module = module_of(content)
    if module.outline.problem:
        return []
    tree = parse("\n".join(module.parsable_lines))
    in_chunks = {_placed(node) for chunk in module.chunks() for node in chunk.nodes if _is_compared(node)}
    in_whole = {_placed(node) for node in ast.walk(tree) if _is_compared(node)}
    missing = set() if module.outline.rewritten else _needed_words(tree, words_of(content))
    return [*sorted(in_chunks ^ in_whole), *sorted(missing)]


def _is_compared(node):
    return hasattr(node, "lineno") and not isinstance(node, ast.Pass)  # a class head is parsed with a `pass`


def _placed(node):
    end = () if isinstance(node, ast.ClassDef) else (node.end_lineno, node.end_col_offset)
    return node.lineno, node.col_offset, *end, 0, 0, type(node).__name__


def _needed_words(tree, words):
    needed = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            if not any(it.word(node.id) in words for it in WordContext):
                needed.add(WordContext.BARE.word(node.id))
        elif isinstance(node, ast.Attribute):
            needed.add(WordContext.AFTER_DOT.word(node.attr))
        elif isinstance(node, DefinitionNode):
            needed.add(WordContext.DEFINED.word(node.name))
            bases = [it.value if isinstance(it, ast.Subscript) else it for it in getattr(node, "bases", ())]
            needed.update(WordContext.INHERITED.word(last_name(it)) for it in bases if last_name(it))
        elif isinstance(node, ast.alias):
            needed.update(WordContext.IMPORTED.word(part) for part in node.name.split("."))
    return needed - words
