"""Our own reading of the installed packages, against which the checker's word on them is held."""

import re
import sys
from collections.abc import Iterator
from functools import cache

from blastradius.semantic.library_roots import library_folder
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.witness.staging import Stage
from blastradius.storage.snapshot.installed import ANY_MODULE, InstalledFiles, InstalledTree

# The last root of a stage. No path of a repository can lie in it.
_STAND_INS = ".git"


class Libraries:
    """The packages that are installed for one revision, without any copy of the project itself."""

    def __init__(self, project: Program) -> None:
        layouts = [layout for layout in (project.layout, project.layout.earlier) if layout]
        self._project = project
        self._is_own = cache(lambda top: any(layout.is_first_party(top, "_") for layout in layouts))
        self._folders = project.environment.site_packages if project.environment else ()
        trees = [InstalledTree(InstalledFiles(folder, self._is_hidden)) for folder in self._folders]
        # For vetting only: the other rules rely on a library being `External`.
        self.program = project.with_libraries(trees)
        self._trees = [tree.mounted(library_folder(number)).installed for number, tree in enumerate(trees)]
        self._plugins = cache(self._plugins_of)
        self.disagreement = cache(self._disagreement)

    def shielded(self, stage: Stage) -> Stage:
        """The stage, on which no import of the project's own can fall through to an installed copy."""
        own = [top for tree in self._trees for top in tree.top_levels() if self._is_own(top)]
        stand_ins = {f"{_STAND_INS}/{top}/__init__.py": ANY_MODULE for top in own}
        return Stage(stage.contents | stand_ins, [*stage.roots, _STAND_INS]) if own else stage

    def files_matching(self, package: str, word: str, pattern: str, plugins: bool = True) -> Iterator[str]:
        """Those of the package, and of others that build on it, which hold the word and the pattern."""
        spelled, search = word.encode(), re.compile(pattern.encode(), re.MULTILINE).search
        own = [(tree, path) for tree in self._trees for path in tree.in_package(package)]
        for tree, path in (*own, *(self._plugins(package) if plugins else ())):
            if spelled in (content := tree.read(path)) and search(content):
                yield path

    def _is_hidden(self, top: str) -> bool:
        return top in sys.stdlib_module_names or self._is_own(top)

    def _plugins_of(self, package: str) -> list[tuple[InstalledFiles, str]]:
        """The files that import the package, in the other packages that the project names."""
        imports = re.compile(rb"(?:import|from) %b\b" % package.encode()).search
        return [
            (tree, path)
            for tree in self._trees
            for top in tree.top_levels()
            if top != package and self._project.files.containing(top)
            for path in tree.in_package(top)
            if imports(tree.read(path))
        ]

    def _disagreement(self, package: str) -> str:
        """Why the installed version of a top-level package is not the project's, if it is not."""
        from packaging.version import InvalidVersion

        from blastradius.semantic.packages.requirements import requirements_on

        environment = self._project.environment
        for found in environment.distributions() if environment else ():
            asked = [pin.allowed for pin in requirements_on(self._project, found.name) if pin.allowed]
            try:
                fits = not asked or any(one.contains(found.version, prereleases=True) for one in asked)
            except InvalidVersion:
                fits = False
            listed = "" if fits else found.text("RECORD") + found.text("top_level.txt")
            if re.search(rf"(?m)^{re.escape(package)}(?:[/.]|$)", listed):
                return f"{found.name} {found.version} is installed, but the project asks for {asked[0]}"
        return ""


@memoized
def libraries_of(program: Program) -> Libraries:
    """The packages of the program's environment."""
    return Libraries(program)


def package_of(path: str) -> str:
    """The top-level package of a library's file."""
    return path.split("/")[2].removesuffix(".py")
