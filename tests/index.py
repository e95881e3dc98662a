"""A package index on loopback, with wheels that the tests build."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)


class Index:
    """A folder's listing is all that pip asks of an index."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.requests = self._server.requests = []
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def publish(self, package, version, files, tag="py3-none-any"):
        """Returns the wheel's hash, as a lock file has it."""
        file = self.place(package, f"{package}-{version}-{tag}.whl")
        info = f"{package}-{version}.dist-info"
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as wheel:
            wheel.writestr(
                f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n"
            )
            wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
            for path, text in files.items():
                wheel.writestr(path, dedent(text).lstrip("\n"))
        return f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}"

    def place(self, package, name):
        (self.folder / package).mkdir(exist_ok=True)
        return self.folder / package / name
