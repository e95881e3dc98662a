"""Writes the settings and the CI files into a repository, and overwrites nothing."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from blastradius.engine.policy.loading import SETTINGS_FILES, settings_file
from blastradius.frontends.forge.gitlab_placement import placement_in
from blastradius.frontends.forge.recipes import (
    GITLAB_JOB,
    Source,
    github_files,
    github_templates,
    gitlab_files,
    settings_text,
)
from blastradius.frontends.forge.source_choice import chosen_source, notes_on_github_host
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository


def set_up(
    repository: Repository, forge: str | None, source: str | None, forks: bool, ask: Callable[[str], str]
) -> Iterator[str]:
    """Says what it does as it goes, and then what is left for the user to do."""
    if not repository.has_work_tree:
        raise BlastradiusError(
            f"{repository.root} has no working tree. Run `blastradius init` in a checkout."
        )
    forge = forge or ("gitlab" if (repository.root / ".gitlab-ci.yml").exists() else "github")
    if forks and forge != "github":
        raise BlastradiusError("--forks is for GitHub. A fork on GitLab runs its own pipeline; leave it out.")
    named = Source.parse(source) if source else None
    files: dict[str, str] = {}
    advice: list[str] = []
    paths = list(github_templates(forks)) if forge == "github" else [GITLAB_JOB]
    if named or not all(os.path.lexists(repository.root / path) for path in paths):
        origin = chosen_source(repository, forge, named, ask)
        files, advice = _recipe(repository, forge, origin, forks)
        if not named:
            advice.insert(
                0, f"Note: CI installs from {origin.url} at {origin.ref}, so it must be able to read that."
            )
    if settings := _settings_in_force(repository):
        yield f"kept   {settings}, which already holds settings"
    else:
        settings = f"{repository.prefix}{SETTINGS_FILES[0]}"
        paths, files = [settings, *paths], {settings: settings_text(), **files}
    for path in paths:
        created = path in files and _create(repository.root, path, files[path])
        yield f"wrote  {path}" if created else f"kept   {path}, which already exists"
    yield from advice


def _recipe(
    repository: Repository, forge: str, source: Source, forks: bool
) -> tuple[dict[str, str], list[str]]:
    """The files, and what is left for the user to do or to know."""
    listed = repository.git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
    branch, project = listed.decode(errors="replace").strip(), repository.prefix.rstrip("/")
    if forge == "github":
        advice = list(notes_on_github_host(repository, source, forks))
        return github_files(source, forks=forks, project=project, default_branch=branch), advice
    placement = placement_in(repository, branch)
    return gitlab_files(source, placement, project=project), [
        f"To do: add `include: [{{local: {GITLAB_JOB}}}]` to .gitlab-ci.yml.",
        "To do: for the comment, set the masked CI variable GITLAB_TOKEN to a token with the api scope.",
        *placement.advice,
    ]


def _settings_in_force(repository: Repository) -> str | None:
    """A new file would hide these, even without overwriting them."""
    folder = PurePosixPath(repository.prefix)
    paths = (str(above / name) for above in (folder, *folder.parents) for name in SETTINGS_FILES)
    return next((path for path in paths if settings_file(path, repository.read_working_file(path))), None)


def _create(root: Path, path: str, text: str) -> bool:
    file = root / path
    if not file.parent.resolve().is_relative_to(root.resolve()):
        raise BlastradiusError(f"a link leads {path} out of the repository. Replace the link with a folder.")
    if file.is_symlink() or file.exists():
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(text.encode())
    except OSError as error:
        raise BlastradiusError(
            f"cannot write {path}: {error.strerror}. Check the folders above it."
        ) from error
    return True
