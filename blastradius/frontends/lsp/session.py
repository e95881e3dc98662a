"""Decides when to analyze. All analysis runs on one thread, in order, so no result overtakes a newer one."""

from __future__ import annotations

import asyncio
import gc
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from blastradius.frontends.lsp.actions import actions_for
from blastradius.frontends.lsp.buffers import Buffer
from blastradius.frontends.lsp.checker import Checker, Outcome
from blastradius.frontends.lsp.diagnostics import diagnostics_of
from blastradius.frontends.lsp.lenses import Lens, lenses_of
from blastradius.frontends.lsp.outline import Row, outline_of
from blastradius.frontends.lsp.places import Paths, Places
from blastradius.frontends.lsp.publisher import Publisher
from blastradius.frontends.render.formats import render
from blastradius.frontends.render.safe_text import plain
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Finding
from blastradius.rules.catalog.entries import entry

T = TypeVar("T")

_PAUSE_SECONDS = 0.25  # in typing, before the slower half of the analysis starts
_IDLE_SECONDS = 1.0, 10.0  # the least and the most between two looks at the disk
_IDLE_SHARE = 1 / 30  # of one core, for those looks


@dataclass(frozen=True)
class Shown:
    """One analysis, in the protocol's terms."""

    outcome: Outcome
    findings: list[Finding]
    diagnostics: dict[str, list[types.Diagnostic]]
    is_whole: bool
    # The findings that only the walk gives.
    late: list[Finding]
    lenses: dict[str, list[Lens]] = field(default_factory=dict)


class Session:
    def __init__(
        self, server: LanguageServer, folder: Path, base: str, use_cache: bool, python: str | None
    ) -> None:
        # By URI.
        self.buffers: dict[str, Buffer] = {}
        # Hears of each whole analysis, and of each failure.
        self.on_outline: Callable[[list[Row]], None] | None = None
        self._server = server
        self._folder = folder
        self._checker = Checker(folder, base, use_cache, python)
        self._publisher = Publisher(server)
        self._thread = ThreadPoolExecutor(1)
        self._paths: Paths | None = None
        self._shown: Shown | None = None
        self._stirred = asyncio.Event()
        self._settled = asyncio.Event()
        self._must_rescan = True
        self._idle_seconds = _IDLE_SECONDS[0]

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._checker.close()

    def stir(self, rescan: bool = False) -> None:
        """However often this is called during an analysis, one more follows."""
        self._must_rescan |= rescan
        self._settled.clear()
        self._stirred.set()

    async def run(self) -> None:
        while True:
            try:
                await self._round_or_retry()
            except BlastradiusError as error:
                self._fail(str(error))
            except Exception as error:
                logging.exception("the analysis crashed")
                self._idle_seconds = _IDLE_SECONDS[1]
                self._fail(f"internal error: {type(error).__name__}: {error}. This is a bug in blastradius.")
            if not self._stirred.is_set():
                self._settled.set()
            if not await self._is_stirred_within(self._idle_seconds):
                self._must_rescan = True

    async def lenses(self, uri: str) -> list[Lens]:
        await self._settled.wait()
        path = self._paths and self._paths.path(uri)
        return self._shown.lenses.get(path, []) if self._shown and path else []

    async def destinations(self, key: str) -> dict[str, types.Location]:
        await self._settled.wait()
        if (shown := self._shown) is None:
            return {}
        places = self._places(shown.outcome, self._by_path())
        lenses = (lens for several in shown.lenses.values() for lens in several if lens.key == key)
        found = {label: place for lens in lenses for label, place in lens.destinations.items()}
        return await self._aside(lambda: {label: places.line(*place) for label, place in found.items()})

    async def page(self) -> str | None:
        """The HTML report, or None while nothing is checked."""
        shown = await self._latest()
        return await self._aside(partial(render, shown.outcome.report, "html")) if shown else None

    async def branches(self) -> list[str]:
        return await self._aside(self._checker.branches)

    async def actions(self, uri: str, asked: types.Range) -> list[types.CodeAction]:
        """Those that fit the buffers and the disk at the moment of the answer."""
        if not await self._actions_as_last_seen(uri, asked):
            return []
        self.stir(rescan=True)  # a checkout may have taken the cause away since the last look
        return await self._actions_as_last_seen(uri, asked)

    async def _actions_as_last_seen(self, uri: str, asked: types.Range) -> list[types.CodeAction]:
        shown = await self._latest()
        buffers, path = self._by_path(), self._paths and self._paths.path(uri)
        if shown is None or not path:
            return []
        fixable = partial(self._checker.fixable, outcome=shown.outcome, buffers=buffers)
        actions = actions_for(shown.findings, path, asked, self._places(shown.outcome, buffers), fixable)
        found = await self._aside(lambda: list(actions))
        return found if buffers == self._by_path() else []

    async def _latest(self) -> Shown | None:
        while not self._settled.is_set():
            await self._settled.wait()
        return self._shown

    async def _round_or_retry(self) -> None:
        try:
            await self._round()
        except BlastradiusError:  # perhaps only a file that changed since the working tree was listed
            self._must_rescan, self._shown = True, None
            await self._round()

    async def _round(self) -> None:
        self._stirred.clear()
        is_first = self._paths is None
        if is_first:
            self._paths = Paths(
                await self._aside(lambda: self._checker.workspace.repository.root), self._folder
            )
        rescan, self._must_rescan, buffers = self._must_rescan, False, self._by_path()
        started = time.monotonic()
        is_new = await self._aside(partial(self._checker.look, buffers, rescan))
        if rescan:
            least, most = _IDLE_SECONDS
            self._idle_seconds = min(max((time.monotonic() - started) / _IDLE_SHARE, least), most)
        if is_first:
            await self._aside(self._checker.warm)
        if is_new or self._shown is None:
            self._settled.clear()
            self._shown = await self._aside(partial(self._quickly, buffers))
        self._publish(self._shown, buffers)
        if not self._shown.is_whole and not await self._is_stirred_within(_PAUSE_SECONDS):
            self._shown = await self._aside(partial(self._wholly, self._shown, buffers))
            self._publish(self._shown, buffers)
            self._refresh_lenses()
            if self.on_outline:
                outcome = self._shown.outcome
                self.on_outline(outline_of(outcome.report, self._places(outcome, buffers)))
        elif rescan and not is_new and gc.get_count()[1]:
            gc.collect()  # earlier analyses are cycles, which the command line's thresholds would keep

    def _quickly(self, buffers: dict[str, Buffer]) -> Shown:
        """Errors and warnings anew. Late findings stay in the unchanged files, so they do not flicker."""
        outcome = self._checker.check(walk=False)
        findings = [
            finding
            for finding in outcome.report.findings
            if "note" not in (finding.level, entry(finding.pattern).level)
        ]
        late = []
        if self._shown:
            before, now = self._shown.outcome.patch.head.snapshot.files, outcome.patch.head.snapshot.files
            late = [
                finding for finding in self._shown.late if before.get(finding.path) == now.get(finding.path)
            ]
        findings += late
        diagnostics = diagnostics_of(findings, outcome.report, self._places(outcome, buffers))
        return Shown(outcome, findings, diagnostics, is_whole=False, late=late)

    def _wholly(self, quick: Shown, buffers: dict[str, Buffer]) -> Shown:
        outcome = self._checker.check(walk=True)
        findings, places = list(outcome.report.findings), self._places(outcome, buffers)
        diagnostics = diagnostics_of(findings, outcome.report, places)
        early = set(quick.findings).difference(quick.late)
        late = [finding for finding in findings if finding not in early]
        return Shown(
            outcome, findings, diagnostics, is_whole=True, late=late, lenses=lenses_of(outcome.patch, places)
        )

    def _publish(self, shown: Shown, analyzed: dict[str, Buffer]) -> None:
        assert self._paths is not None
        now = self._by_path()
        outdated = [path for path in {*now, *analyzed} if now.get(path) is not analyzed.get(path)]
        self._publisher.publish(shown.diagnostics, self._paths, analyzed, outdated, self._checker.held())
        if shown.is_whole:
            notices = shown.outcome.report.notices
            self._publisher.warn(
                [notice.message for notice in notices if notice.kind in ("failure", "blind-spot")]
            )

    def _fail(self, message: str) -> None:
        """What is on show may no longer be true, so it goes, and the user hears why."""
        self._shown, self._must_rescan = None, True
        self._publisher.warn([f"nothing is checked: {message}"])
        if self.on_outline:
            self.on_outline([Row("error", "Nothing is checked", plain(message))])
        if self._paths:
            self._publisher.publish({}, self._paths, self._by_path())

    def _refresh_lenses(self) -> None:
        workspace = self._server.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self._server.workspace_code_lens_refresh(None)

    def _by_path(self) -> dict[str, Buffer]:
        paths = self._paths
        return {path: buffer for uri, buffer in self.buffers.items() if paths and (path := paths.path(uri))}

    def _places(self, outcome: Outcome, buffers: dict[str, Buffer]) -> Places:
        assert self._paths is not None
        codec = self._server.workspace.position_codec
        return Places(outcome.patch.head.snapshot, self._paths, buffers, codec)

    async def _aside(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))

    async def _is_stirred_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stirred.wait()
        return self._stirred.is_set()
