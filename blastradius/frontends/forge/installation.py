"""The git repository and the commit that this copy of blastradius was installed from."""

import json
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from blastradius.frontends.forge.host import dig
from blastradius.frontends.forge.recipes import Source
from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.repository import Repository

_REMOTE = re.compile(
    r"(?:https://(?:[^/]*@)?(?P<https>[^/@]+)/|ssh://(?:[^/]*@)?(?P<ssh>[^/:@]+)(?::\d+)?/"
    r"|(?:[^/:]*@)?(?P<scp>[^/:@]+\.[^/:@]+):/?)(?P<path>[^@]+?)/?"
)


def installed_source() -> Source | None:
    """Installers record a git URL or a folder in `direct_url.json`. A wheel leaves no address."""
    with suppress(PackageNotFoundError, ValueError, BlastradiusError):
        record = json.loads(distribution("blastradius").read_text("direct_url.json") or "{}")
        url, commit = dig(record, "url"), dig(record, "vcs_info", "commit_id")
        if url.startswith("file:"):
            url, commit = _published(Path(url2pathname(urlsplit(url).path)), commit or "HEAD")
        if commit and not dig(record, "subdirectory") and (address := https_address(url)):
            return Source.parse(f"{address}@{commit}")
    return None


def https_address(remote: str) -> str:
    """Without credentials, and over HTTPS, since CI has no SSH key. Nothing for a folder."""
    found = _REMOTE.fullmatch(remote)
    return (
        f"https://{(found['https'] or found['ssh'] or found['scp']).lower()}/{found['path']}" if found else ""
    )


def origin_of(repository: Repository) -> str:
    return repository.git("ls-remote", "--get-url", "origin").decode(errors="replace").strip()


def _published(folder: Path, revision: str) -> tuple[str, str]:
    """The clone's remote, and the latest commit of this history that the remote has."""
    with Repository.open(folder) as clone:
        if clone.prefix:  # a copy inside another project, whose remote is not ours
            return "", ""
        pushed = clone.git("for-each-ref", "--format=%(objectname)", "refs/remotes/origin").decode().split()
        shared = clone.git("merge-base", clone.revisions.commit(revision).id, *pushed)
        return origin_of(clone), shared.decode().strip()
