"""A loopback server that follows the documented comment APIs of GitHub Enterprise and GitLab."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "secret-token-0123456789"
US = {"login": "github-actions[bot]", "id": 41}
STRANGER = {"login": "stranger", "id": 99}

THREAD = re.compile(r"/api/v3/repos/o/r/issues/7/comments|/api/v4/projects/5/merge_requests/7/notes")
COMMENT = re.compile(
    r"/api/v3/repos/o/r/issues/comments/(\d+)|/api/v4/projects/5/merge_requests/7/notes/(\d+)"
)


@dataclass
class Mishap:
    """Replaces the answer to the next request of a method. Without a status, the connection is dropped."""

    method: str
    status: int | None
    headers: dict = field(default_factory=dict)
    message: str = "trouble"
    after_the_write: bool = False


class Forge(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = self.link_origin = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.requests, self.mishaps, self.pulls = [], [], [], []
        self.max_body = 65_536
        self.viewer = US["login"]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def add(self, body, author=US, **extra):
        id = max((comment["id"] for comment in self.comments), default=0) + 1
        self.comments.append({"id": id, "body": body, "user": author, "author": author, **extra})
        return self.comments[-1]

    def writes(self):
        return [method for method, path in self.requests if method != "GET" and "graphql" not in path]

    def github(self, folder, event=None):
        pull_request = {"number": 7, "head": {"repo": {"full_name": "o/r"}}}
        (folder / "event.json").write_text(json.dumps(event or {"pull_request": pull_request}))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": f"{self.url}/api/v3",
            "GITHUB_GRAPHQL_URL": f"{self.url}/api/graphql",
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_REPOSITORY": "o/r",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
            "GITHUB_TOKEN": TOKEN,
        }

    def gitlab(self, folder=None):
        return {
            "GITLAB_CI": "true",
            "CI_API_V4_URL": f"{self.url}/api/v4",
            "CI_MERGE_REQUEST_PROJECT_URL": f"{self.url}/o/r",
            "CI_MERGE_REQUEST_PROJECT_ID": "5",
            "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5",
            "CI_MERGE_REQUEST_IID": "7",
            "GITLAB_TOKEN": TOKEN,
        }


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        forge = self.server
        payload = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        forge.requests.append((self.command, self.path))
        due = (one for one in forge.mishaps if one.method == self.command and "graphql" not in self.path)
        if mishap := next(due, None):
            forge.mishaps.remove(mishap)
            if mishap.after_the_write:
                self.answer(payload)
            if mishap.status:
                self.reply(mishap.status, {"message": mishap.message}, mishap.headers)
        else:
            self.reply(*self.answer(payload))

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any

    def answer(self, payload):
        forge, path = self.server, urlsplit(self.path).path
        query = dict(parse_qsl(urlsplit(self.path).query))
        is_gitlab = path.startswith("/api/v4/")
        header, expected = ("PRIVATE-TOKEN", TOKEN) if is_gitlab else ("Authorization", f"Bearer {TOKEN}")
        if self.headers.get(header) != expected:
            return 401, {"message": f"Bad credentials: {self.headers.get(header)}"}
        if len(payload.get("body", "")) > forge.max_body:
            return 400 if is_gitlab else 422, {"message": f"Body is too long (maximum is {forge.max_body})"}
        if path == "/api/graphql" and forge.viewer:
            return 200, {"data": {"viewer": {"login": forge.viewer}}}
        if path.endswith("/user"):
            return (200, US) if is_gitlab else (403, {"message": "Resource not accessible by integration"})
        if path == "/api/v3/repos/o/r/pulls":
            return 200, [pull for pull in forge.pulls if pull["head"]["label"] == query["head"]]
        for pull in forge.pulls:
            if path == f"/api/v3/repos/o/r/pulls/{pull['number']}":
                return 200, pull
            if path == f"/api/v4/projects/5/merge_requests/{pull['number']}":
                return 200, {"iid": pull["number"], "sha": pull["head"]["sha"]}
        if THREAD.fullmatch(path):
            return self.page(path, query) if self.command == "GET" else (201, forge.add(payload["body"]))
        if found := COMMENT.fullmatch(path):
            for comment in (one for one in forge.comments if one["id"] == int(found[found.lastindex])):
                if self.command == "DELETE":
                    forge.comments.remove(comment)
                    return 204, None
                if self.command == ("PUT" if is_gitlab else "PATCH"):
                    comment.update(body=payload["body"])
                    return 200, comment
        return 404, {"message": "Not Found"}

    def page(self, path, query):
        size, number = min(int(query.get("per_page", 20)), 100), int(query.get("page", 1))
        newest_first = "/v4/" in path and query.get("sort") != "asc"
        comments = self.server.comments[:: -1 if newest_first else 1]
        link = f'<{self.server.link_origin}{path}?{urlencode(query | {"page": number + 1})}>; rel="next"'
        headers = {"Link": link} if number * size < len(comments) else {}
        return 200, comments[(number - 1) * size : number * size], headers

    def reply(self, status, data, headers=None):
        content = b"" if data is None else json.dumps(data).encode()
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
