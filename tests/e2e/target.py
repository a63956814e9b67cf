"""A server for forwarders to send to."""

import gzip
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        body = json.loads(body) if "application/json" in self.headers["Content-Type"] else body
        self.server.authorizations.append(self.headers["Authorization"])
        self.server.open.wait()
        status, answer = self.server.answers.pop(0) if self.server.answers else (200, "{}")
        if int(self.headers["Content-Length"]) > self.server.most:
            status, answer = 413, ""
        if status == 200:
            self.server.taken.append((self.path, body))
        if status:
            self.send_response(status)
            self.send_header("Content-Type", "text/html")  # as many servers do by default
            if status == 429 and self.server.retry_after:
                self.send_header("Retry-After", self.server.retry_after)
            self.end_headers()
            self.wfile.write(answer.encode())

    def handle(self):
        with suppress(ConnectionError):  # a client may have given up waiting
            super().handle()

    def log_message(self, *_):
        pass


class Target(ThreadingHTTPServer):
    """Gives its `answers`, where status 0 hangs up, and then takes everything."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.taken, self.authorizations = [], [], []
        self.most = 1 << 30  # bytes in a request
        self.retry_after = None
        self.open = threading.Event()
        self.open.set()

    def items(self, signal, key):
        return [
            {**item, "service": resource["resource"]["attributes"][0]["value"]["stringValue"]}
            for _, body in self.taken
            for resource in body.get(f"resource{signal}", [])
            for item in resource[f"scope{signal}"][0][key]
        ]

    def spans(self):
        return self.items("Spans", "spans")

    def logs(self):
        return self.items("Logs", "logRecords")

    def messages(self):
        return [log["body"]["stringValue"] for log in self.logs()]
