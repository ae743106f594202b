"""A server that speaks enough of the Hub's HTTP protocol for its real clients, and serves archives as GitHub does."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN, READ_TOKEN, USER = "hf_write", "hf_read", "wug"
REPO = r"(?P<kind>model|dataset|space)s/(?P<name>[^/]+/[^/]+)"
PLAIN_REPO = r"(?:(?P<kind>dataset|space)s/)?(?P<name>[^/]+/[^/]+)"
LARGE = (".parquet", ".safetensors", ".png", ".pdf")


class Refusal(Exception):
    pass


class Repo:
    def __init__(self, private):
        self.private, self.commits, self.branches = private, {}, {}
        self.commit("main", {})

    def commit(self, branch, files):
        sha = hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()
        self.commits[sha], self.branches[branch] = files, sha
        return sha

    def at(self, revision="main"):
        sha = self.branches.get(revision or "main", revision)
        if sha not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha, self.commits[sha]


class Hub(ThreadingHTTPServer):
    """`uploads_left` drops the connection from so many large files on, and `refuses` forbids commits."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.archives, self.uploaded = {}, {}, {}, []
        self.uploads_left, self.refuses = None, False
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *unused):
        pass

    def answer(self):
        address = urlsplit(self.path)
        self.query, self.body = parse_qs(address.query), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        routes = {
            "/api/whoami-v2": self.whoami,
            "/api/repos/create": self.create,
            "/api/validate-yaml": lambda: self.send({}),
            f"/api/{REPO}(?:/revision/(?P<revision>.+))?": self.info,
            f"/api/{REPO}/tree/(?P<revision>[^/]+)(?:/(?P<folder>.+))?": self.tree,
            f"/api/{REPO}/paths-info/(?P<revision>.+)": self.paths,
            f"/api/{REPO}/preupload/(?P<revision>.+)": self.preupload,
            f"/api/{REPO}/commit/(?P<revision>.+)": self.commit,
            f"/api/{REPO}/branch/(?P<revision>.+)": self.branch,
            rf"/{PLAIN_REPO}\.git/info/lfs/objects/batch": self.batch,
            "/blobs/(?P<oid>.+)": self.upload,
            f"/{PLAIN_REPO}/resolve/(?P<revision>[^/]+)/(?P<file>.+)": self.resolve,
            "/(?P<file>.+/archive/.+)": self.archive,
            ".*": self.archive,
        }
        match, route = next((m, own) for key, own in routes.items() if (m := re.fullmatch(key, unquote(address.path))))
        arguments = match.groupdict()
        try:
            if "name" in arguments:
                repo = self.server.repos.get((arguments.pop("kind") or "model", name := arguments.pop("name")))
                if not repo or (repo.private and self.token != TOKEN):
                    raise Refusal(404, "RepoNotFound")
                self.repo, self.name = repo, name
            route(**arguments)
        except Refusal as refusal:
            status, code = refusal.args
            self.send({"error": code}, status, **{"X-Error-Code": code})

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def send(self, content, status=200, **headers):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), "Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def whoami(self):
        if self.token not in (TOKEN, READ_TOKEN):
            raise Refusal(401, "Invalid credentials")
        self.send({"name": USER, "orgs": [], "auth": {"accessToken": {"role": self.token.removeprefix("hf_")}}})

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        exists = (kind, name) in self.server.repos
        self.server.repos.setdefault((kind, name), Repo(asked.get("private") or asked.get("visibility") == "private"))
        self.send({"url": f"{self.server.url}/{f'{kind}s/' * (kind != 'model')}{name}"}, 409 if exists else 200)

    def info(self, revision):
        sha, files = self.repo.at(revision)
        self.send(
            {
                "id": self.name,
                "sha": sha,
                "private": self.repo.private,
                "siblings": [{"rfilename": own} for own in files],
            }
        )

    def entries(self, revision):
        files = self.repo.at(revision)[1]
        folders = {name[: slash.start()] for name in files for slash in re.finditer("/", name)}
        found = [{"type": "directory", "path": name, "oid": "0"} for name in sorted(folders)]
        return found + [
            {"type": "file", "path": name, "size": len(own), "oid": digest(own)} for name, own in files.items()
        ]

    def tree(self, revision, folder):
        start, deep = f"{folder}/" if folder else "", self.query.get("recursive", [""])[0].lower() == "true"
        inside = [own for own in self.entries(revision) if own["path"].startswith(start)]
        if folder and not inside:
            raise Refusal(404, "EntryNotFound")
        self.send([own for own in inside if deep or "/" not in own["path"].removeprefix(start)])

    def paths(self, revision):
        self.send([own for own in self.entries(revision) if own["path"] in parse_qs(self.body.decode())["paths"]])

    def preupload(self, revision):
        names = [own["path"] for own in json.loads(self.body)["files"]]
        modes = {name: "lfs" if name.endswith(LARGE) else "regular" for name in names}
        self.send(
            {"files": [{"path": name, "uploadMode": mode, "shouldIgnore": False} for name, mode in modes.items()]}
        )

    def batch(self):
        objects = json.loads(self.body)["objects"]
        for own in (own for own in objects if own["oid"] not in self.server.blobs):
            own["actions"] = {"upload": {"href": f"{self.server.url}/blobs/{own['oid']}"}}
        self.send({"transfer": "basic", "objects": objects})

    def upload(self, oid):
        with LOCK:
            if self.server.uploads_left is not None and len(self.server.uploaded) >= self.server.uploads_left:
                return
            self.server.uploaded.append(oid)
        self.server.blobs[oid] = self.body
        self.send({})

    def commit(self, revision):
        if self.server.refuses or self.token != TOKEN:
            raise Refusal(403, "Storage limit reached")
        files = dict(self.repo.at(revision)[1])
        for key, value in (json.loads(line).values() for line in self.body.splitlines()):
            if key == "deletedFile":
                del files[value["path"]]
            elif key != "header":
                files[value["path"]] = (
                    base64.b64decode(value["content"]) if key == "file" else self.server.blobs[value["oid"]]
                )
        sha = self.repo.commit(revision, files)
        self.send({"commitOid": sha, "commitUrl": f"{self.server.url}/{self.name}/commit/{sha}"})

    def branch(self, revision):
        self.repo.branches.setdefault(revision, self.repo.branches["main"])
        self.send({})

    def resolve(self, revision, file):
        sha, files = self.repo.at(revision)
        if file not in files:
            raise Refusal(404, "EntryNotFound")
        content, headers = files[file], {"ETag": f'"{digest(files[file])}"', "X-Repo-Commit": sha}
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            content = content[int(part[1]) : int(part[2] or len(content)) + 1]
        self.send(content, 206 if part else 200, **headers)

    def archive(self, file=None):
        if file not in self.server.archives:
            raise Refusal(404, "EntryNotFound")
        self.send(self.server.archives[file])


LOCK = threading.Lock()


def digest(content):
    return hashlib.sha256(content).hexdigest()
