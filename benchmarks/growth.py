"""How time and memory grow: builds a monorepo of N renamed copies of a clone, and compares it with one copy.

Every copy has its own package name, and so its own contents. All but the first take the package's `utils`
from the first, so the packages really import each other. Method names repeat N times, which is harder than
in a real monorepo.

Without a clone, it grows the patch instead: each of `shapes.SHAPES` at one size and at ten times that.
"""

from __future__ import annotations

import argparse
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import analyzed, commits_touching, git, measured, megabytes_in, warmed
from benchmarks.shapes import SHAPES, Shape
from blastradius.storage.snapshot.repository import Repository

_COMMIT = b"commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path, nargs="?")
    parser.add_argument("--size", type=int, default=100, help="the smaller size of each patch shape")
    parser.add_argument("--package", help="the package to rename (default: the clone's name)")
    parser.add_argument("--copies", type=int, default=10)
    parser.add_argument("--count", type=int, default=10, help="commits to replay in the last copy")
    arguments = parser.parse_args()
    if arguments.repo is None:
        _grow_patches(arguments.size)
        return
    source = arguments.repo.resolve()
    package = arguments.package or source.name
    commits = commits_touching(source, arguments.count + 1, f"{package}/*.py")
    for copies in (1, arguments.copies):
        with tempfile.TemporaryDirectory() as folder:
            repo, scratch = Path(folder, "monorepo"), Path(folder)
            _build(repo, _history(source, package, commits, copies))
            changes = [f"main~{back}^!" for back in reversed(range(arguments.count))]
            cold = analyzed(repo, changes[0], scratch / "cold", weigh=True)
            filling = warmed(repo, f"main~{arguments.count}", scratch / "warm", weigh=True)
            warm = statistics.median(analyzed(repo, change, scratch / "warm").seconds for change in changes)
            listing = min(measured(["git", "ls-tree", "-r", "main"], repo).seconds for _ in range(3))
            print(
                f"{copies} x: cold {cold.seconds:.2f} s and {cold.megabytes:.0f} MB; "
                f"cache warm {filling.seconds:.1f} s and {filling.megabytes:.0f} MB; "
                f"cache {megabytes_in(scratch / 'warm'):.0f} MB; "
                f"warm median {warm:.2f} s; git's listing {listing:.2f} s",
                flush=True,
            )


def _grow_patches(size: int) -> None:
    for shape in SHAPES:
        small, large = _seconds_for(shape, size), _seconds_for(shape, 10 * size)
        print(f"{shape.__name__}: {small:.2f} s, then {large:.2f} s; {large / small:.1f} x", flush=True)


def _seconds_for(shape: Shape, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "shop")
        _build(repo, _both_sides(shape, size))
        return analyzed(repo, "main^!", Path(folder, "cache")).seconds


def _both_sides(shape: Shape, size: int) -> Iterator[bytes]:
    for is_head in (False, True):
        yield _COMMIT
        for path, text in {"shop/__init__.py": "", **shape(size, is_head)}.items():
            yield f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n".encode()


def _build(repo: Path, stream: Iterator[bytes]) -> None:
    repo.mkdir()
    git(repo, "init", "-q", "-b", "main")
    with subprocess.Popen(
        ["git", "-C", str(repo), "fast-import", "--quiet"], stdin=subprocess.PIPE
    ) as importer:
        assert importer.stdin
        importer.stdin.writelines(stream)


def _history(source: Path, package: str, commits: list[str], copies: int) -> Iterator[bytes]:
    """A stream for `git fast-import`: all copies, and then each commit in the last copy alone."""
    name = re.compile(rb"\b%b\b(\.utils\b)?" % package.encode())
    earlier: dict[str, str] = {}
    with Repository.open(source) as repository:
        for commit in commits:
            snapshot = repository.revision(commit)
            files = {path: blob for path, blob in snapshot.files.items() if path.endswith(".py")}
            edited = [path for path in files if earlier.get(path) != files[path]]
            yield _COMMIT
            for path, content in zip(edited, snapshot.read_many(edited), strict=True):
                for copy in range(copies - 1 if earlier else 0, copies):
                    own, first = f"{package}{copy}".encode(), f"{package}0".encode()
                    renamed = name.sub(lambda match: first + match[1] if match[1] else own, content)  # noqa: B023
                    text = renamed + b"# %d\n" % copy
                    yield b"M 644 inline %b\ndata %d\n%b\n" % (_path_in(copy, package, path), len(text), text)
            yield from (
                b"D %b\n" % _path_in(copies - 1, package, path) for path in earlier if path not in files
            )
            earlier = files


def _path_in(copy: int, package: str, path: str) -> bytes:
    return f"services/s{copy}/{re.sub(f'^{package}/', f'{package}{copy}/', path)}".encode()


if __name__ == "__main__":
    main()
