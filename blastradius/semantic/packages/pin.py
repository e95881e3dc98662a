"""What one file asks of one package."""

from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version


class Pin(NamedTuple):
    # In its canonical spelling.
    package: str
    allowed: SpecifierSet
    path: str
    # As `sha256:HEX`.
    hashes: frozenset[str] = frozenset()
    # The address, commit or path of a package that does not come from an index. It may hold a password.
    origin: str = ""
    # The packages that it depends on, where a lock file says.
    needs: tuple[str, ...] = ()

    @property
    def version(self) -> Version | None:
        """The one version that it allows, if it is no range."""
        exact = [clause.version for clause in self.allowed if clause.operator == "=="]
        return next((Version(text) for text in exact if not text.endswith("*")), None)

    @property
    def floor(self) -> Version | None:
        """The oldest version that it names as allowed."""
        bounds = [clause.version for clause in self.allowed if clause.operator in (">=", "~=", "==")]
        return max((Version(text.removesuffix(".*")) for text in bounds), default=None)

    @property
    def ceiling(self) -> set[str]:
        """The clauses that keep later versions out."""
        return {
            str(clause).rpartition(".")[0] if clause.operator == "~=" else str(clause)
            for clause in self.allowed
            if clause.operator in ("<", "<=", "==", "~=")
        }

    @property
    def written(self) -> str:
        """As a report shows it."""
        return "a URL or path" if self.origin else str(self.version or self.allowed) or "any version"
