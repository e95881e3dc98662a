"""An editor: the pygls client on a real `blastradius lsp` process."""

import asyncio
from collections import defaultdict
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tests.support import PRODUCT

_PATIENCE_SECONDS = 90


class Editor(LanguageClient):
    def __init__(self, root):
        super().__init__("editor", "1")
        self.root = root
        self.published = defaultdict(list)
        self.popups = []
        self.shown = []
        self.outlines = []
        self.versions = {}
        self.exit_status = None

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[params.uri].append(params)

        @self.feature("blastradius/outline")
        def outlined(params):
            self.outlines.append(params.rows)

        @self.feature(types.WINDOW_SHOW_MESSAGE)
        def popped_up(params):
            self.popups.append(params.message)

        @self.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        def choose_the_last(params):
            return params.actions[-1]

        @self.feature(types.WINDOW_SHOW_DOCUMENT)
        def show(params):
            self.shown.append((params.uri, params.selection.start.line))
            return types.ShowDocumentResult(success=True)

    async def server_exit(self, server):
        self.exit_status, self.complaints = server.returncode, (await server.stderr.read()).decode()

    def uri(self, path):
        return (self.root / path).as_uri()

    def document(self, path):
        return types.TextDocumentIdentifier(self.uri(path))

    def open(self, path, text=None):
        self.versions[path] = 1
        text = (self.root / path).read_bytes().decode() if text is None else text
        item = types.TextDocumentItem(self.uri(path), "python", 1, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, path, text):
        self.versions[path] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[path], self.uri(path))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def save(self, path, text):
        (self.root / path).write_bytes(text.encode())
        self.text_document_did_save(types.DidSaveTextDocumentParams(self.document(path)))

    def close(self, path):
        self.text_document_did_close(types.DidCloseTextDocumentParams(self.document(path)))

    def diagnostics(self, path):
        history = self.published[self.uri(path)]
        return list(history[-1].diagnostics) if history else []

    def errors(self, path):
        return [it for it in self.diagnostics(path) if it.severity == types.DiagnosticSeverity.Error]

    async def lenses(self, path):
        return await self.text_document_code_lens_async(types.CodeLensParams(self.document(path)))

    async def settle(self):
        """Lenses are answered only once everything sent before has been analyzed."""
        await self.lenses("any.py")

    async def actions(self, path, where):
        params = types.CodeActionParams(self.document(path), where, types.CodeActionContext([]))
        return await self.text_document_code_action_async(params)

    async def until(self, condition):
        while not condition():
            await asyncio.sleep(0.02)


@asynccontextmanager
async def editing(root, *flags, options=None, encoding=None, opens_files=True, **capabilities):
    editor = Editor(root)
    await editor.start_io(*PRODUCT, "lsp", *flags)
    general = types.GeneralClientCapabilities(position_encodings=encoding and [encoding])
    window = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(opens_files))
    start = types.InitializeParams(
        types.ClientCapabilities(general=general, window=window, **capabilities),
        root_uri=root.as_uri(),
        initialization_options=options,
    )
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            editor.offered = (await editor.initialize_async(start)).capabilities
            editor.initialized(types.InitializedParams())
            yield editor
    finally:
        await editor.shutdown_async(None)
        editor.exit(None)
        await editor.stop()
    assert (editor.exit_status, editor.complaints) == (0, "")
