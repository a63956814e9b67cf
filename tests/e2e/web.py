"""A real dashboard, and asking it things over HTTP."""

import copy
import http.client
import subprocess
from urllib.parse import parse_qs, urlencode, urlsplit

from harness import BUILD, TIMEOUT, parse_json_lines


class Dashboard:
    def __init__(self, tapline, *options, env=None):
        self.process = tapline.start(
            BUILD / "tapline",
            "dashboard",
            *(options or ("--port", 0, "--no-open")),
            env=env,
            stderr=subprocess.PIPE,
        )
        self.address = self.process.stdout.readline().decode().strip()
        parts = urlsplit(self.address)
        self.port = parts.port
        (self.token,) = parse_qs(parts.query)["token"]
        self.read_only_address = self.process.stdout.readline().decode().strip()

    def as_colleague(self):
        """The same dashboard, asked with the read-only token."""
        colleague = copy.copy(self)
        (colleague.token,) = parse_qs(urlsplit(self.read_only_address).query)["token"]
        return colleague

    def request(self, method, address, body=None, headers=None, token=True, **parameters):
        """The response, of which the body is yet to be read."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)
        headers = {"Connection": "close", **(headers or {})}
        if token:
            headers["Authorization"] = f"Bearer {self.token}"
        query = "?" + urlencode(parameters, doseq=True) if parameters else ""
        connection.request(method, address + query, body, headers)
        return connection.getresponse()

    def ask(self, method, endpoint, expect=200, **options):
        """The answer as strict JSON, or the reason for a failure that was expected."""
        response = self.request(method, f"/api/{endpoint}", **options)
        (answer,) = parse_json_lines(response.read().decode())
        assert response.status == expect, (endpoint, options, answer)
        return answer if expect == 200 else answer["error"]

    def get(self, endpoint, **options):
        return self.ask("GET", endpoint, **options)

    def post(self, endpoint, **options):
        return self.ask("POST", endpoint, **options)

    def download(self, endpoint, **parameters):
        """As a link does it: with a ticket, and no header."""
        ticket = self.post("tickets")["ticket"]
        return self.request("GET", f"/api/{endpoint}", token=False, ticket=ticket, **parameters)

    def stop(self):
        self.process.terminate()
        said = self.process.stderr.read().decode(errors="replace")
        assert (self.process.wait(TIMEOUT), said) == (0, "")


def cells(page):
    return [row["cells"] for row in page["rows"]]
