"""A web server on loopback that honours ranges, and can be made to break off."""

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
        rest = (site.folder / self.path[1:]).read_bytes()[start:]
        self.send_response(206)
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
        site.bytes_per_request, site.requests_left = None, -1
        Thread(target=site.serve_forever, args=[0.01]).start()
        try:
            yield site
        finally:
            site.shutdown()
