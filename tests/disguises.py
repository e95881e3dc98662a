"""Changes to both revisions of a case that leave its meaning, and so its findings, as they are."""

import ast
import re
import zlib
from typing import NamedTuple

# Tools find these by name, so another name would mean something else.
_CONVENTIONAL_FOLDER = re.compile(
    r"\..*|test.*|src|lib|docs?|examples?|scripts|templates|migrations|alembic|settings|config|changelog.*"
)
_DECOYS = 100


class Project(NamedTuple):
    base: dict[str, str]
    head: dict[str, str]
    # The path that each moved file had.
    origins: dict[str, str]

    def versions(self):
        return dict.fromkeys([*self.base.items(), *self.head.items()])

    def rewritten(self, rewrite):
        texts = {version: rewrite(*version) for version in self.versions()}
        base, head = ({path: texts[path, side[path]] for path in side} for side in (self.base, self.head))
        return self._replace(base=base, head=head)


def behind_aliases(project):
    """Each import from outside the project gets an `as` name that tells nothing. No line moves."""
    nodes = _nodes_of(project)
    own = {part.partition(".")[0] for path, _ in project.versions() for part in path.split("/")}
    fixed = _names_to_keep(nodes, own)
    imported = {path: set() for path, _ in nodes}
    for (path, _), found in nodes.items():
        imported[path].update(node.asname or node.name for node in found if isinstance(node, ast.alias))

    def rewrite(path, text):
        if (path, text) not in nodes:
            return text
        imports = [node for node in nodes[path, text] if isinstance(node, ast.alias)]
        names = imported[path] - fixed[path]
        edits = [(node, f"{node.name} as ", node.asname or node.name) for node in imports]
        edits += [(node, "", node.id) for node in nodes[path, text] if isinstance(node, ast.Name)]
        lines = text.encode().split(b"\n")
        for node, start, name in sorted(edits, key=lambda edit: -edit[0].col_offset):
            if name in names:
                line, written = lines[node.lineno - 1], (start + _alias(name)).encode()
                lines[node.lineno - 1] = line[: node.col_offset] + written + line[node.end_col_offset :]
        return b"\n".join(lines).decode()

    return project.rewritten(rewrite)


def in_renamed_folders(project):
    """Each top folder gets a name that sorts last, in paths, imports and strings."""
    folders = {path.partition("/")[0] for path, _ in project.versions() if "/" in path}
    # A word that also names something in the code may belong to a library, as `app` does in `request.app`.
    taken = {_own_name(node) for nodes in _nodes_of(project).values() for node in nodes}
    folders = {folder for folder in folders - taken if not _CONVENTIONAL_FOLDER.fullmatch(folder)}
    if not folders:
        return project
    word = re.compile(rf"(?<!\w)(?=(?:{'|'.join(map(re.escape, folders))})(?![^\W_]))")
    renamed = project.rewritten(lambda _, text: word.sub("zz", text))
    moved = {path: word.sub("zz", path) for path, _ in project.versions()}
    base, head = ({moved[path]: side[path] for path in side} for side in (renamed.base, renamed.head))
    return Project(base, head, {new: old for old, new in moved.items()})


def among_decoys(project):
    """Files that sort first and hold the project's code as comments, so each word search meets them."""
    code = [(path, text) for path, text in project.versions() if path.endswith(".py")]
    comments = "".join(f"# {line}\n" for line in dict.fromkeys("".join(text for _, text in code).split("\n")))
    tops = [path.partition("/")[0] for path, _ in code if "/" in path]
    folder = next((f"{top}/" for top in tops if not _CONVENTIONAL_FOLDER.fullmatch(top)), "")
    decoys = {f"{folder}a{number:02}.py": f"# decoy\n#\n{comments}" for number in range(_DECOYS)}
    return project._replace(base=decoys | project.base, head=decoys | project.head)


def _nodes_of(project):
    found = {}
    for path, text in project.versions():
        try:
            if path.endswith(".py"):
                found[path, text] = list(ast.walk(ast.parse(text)))
        except SyntaxError:
            continue
    return found


def _names_to_keep(nodes, own):
    """By file, the names that are not just outside imports, or that other code reaches by their spelling."""
    everywhere, by_file = {"*"}, {path: set() for path, _ in nodes}
    for (path, _), found in nodes.items():
        for node in found:
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    top = (getattr(node, "module", None) or alias.name).partition(".")[0]
                    if getattr(node, "level", 0) or top in own or top == "__future__":
                        everywhere |= {alias.name, alias.asname}
                        if alias.name == "*":
                            everywhere |= {name.id for name in found if isinstance(name, ast.Name)}
                    elif "." in alias.name and not alias.asname:
                        by_file[path] |= {alias.name, top}
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                everywhere.update(re.findall(r"\w+", node.value))  # an annotation, or the target of a mock
            elif isinstance(node, ast.Attribute):
                if getattr(node.value, "id", getattr(node.value, "attr", "")) in own:
                    everywhere.add(node.attr)
            elif not isinstance(node, ast.keyword):
                by_file[path].add(_own_name(node))
    return {path: names | everywhere for path, names in by_file.items()}


def _own_name(node):
    """The name that the node defines, passes or looks up on an object."""
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return None
    return getattr(node, "attr", None) or getattr(node, "arg", None) or getattr(node, "name", None)


def _alias(name):
    """In the name's own case, since that tells a class from a function or a constant."""
    alias = f"other{zlib.crc32(name.encode()) % 100_000}"
    return alias.upper() if name.isupper() else alias.title() if name[0].isupper() else alias
