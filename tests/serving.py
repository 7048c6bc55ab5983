"""A web server on loopback that honours ranges, and can be made to break off."""

import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if site.requests_left == 0:
            return self.send_error(503)
        site.requests_left -= 1
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        content = (site.folder / self.path[1:]).read_bytes()
        version = f'"{zlib.crc32(content)}"'
        is_same = self.headers.get("If-Range", version) == version
        rest = content[start * is_same :]
        if site.damaged_replies:
            site.damaged_replies -= 1
            rest = rest[:1000] + bytes([rest[1000] ^ 1]) + rest[1001:]
        self.send_response(206 if is_same else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", len(rest))
        self.end_headers()
        return self.wfile.write(rest[: site.bytes_per_request])

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, monkeypatch):
    """Serves `folder` to a chainlab with an empty cache."""
    monkeypatch.setenv("CHAINLAB_CACHE", str(folder / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), _Handler) as site:
        site.folder, site.url = folder, f"http://127.0.0.1:{site.server_port}"
        site.bytes_per_request, site.requests_left, site.damaged_replies = None, -1, 0
        Thread(target=site.serve_forever, args=[0.01]).start()
        try:
            yield site
        finally:
            site.shutdown()
