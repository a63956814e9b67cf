"""A stand-in for SQL Server, which speaks enough TDS 7.4 for the real FreeTDS driver.

It has one table, `t`. As in SQL Server, a text that does not convert (errors 245 and 241) ends the
transaction, and a broken constraint or a truncation ends only the statement. Its login reads dates
as British English does, with the day before the month.
"""

import re
import socketserver
import struct
import threading
from contextlib import contextmanager
from datetime import date, datetime, timedelta

BATCH, RPC, REPLY, ATTENTION, TRANSACTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 14, 16, 18
MORE, FAILED, COUNTED, ATTENDED = 1, 2, 16, 32
COLLATION = bytes.fromhex("0904d00034")
PROCEDURES = {10: "sp_executesql", 11: "sp_prepare", 13: "sp_prepexec", 15: "sp_unprepare"}
TYPES = {
    "int": b"\x26\x04",
    "datetime": b"\x6f\x08",
    "date": b"\x28",
    "nvarchar(5)": b"\xe7\x0a\x00" + COLLATION,
}


class Refusal(Exception):
    def __init__(self, number, text):
        self.number, self.text = number, text


# ---- What the server sends ----


def text(value, size="B"):
    return struct.pack(size, len(value)) + value.encode("utf-16-le")


def sized(token, body):
    return struct.pack("<BH", token, len(body)) + body


def done(status=0, rows=0, token=0xFD):
    return struct.pack("<BHHQ", token, status, 0, rows)


def error(refusal):
    body = struct.pack("<IBB", refusal.number, 1, 16) + text(refusal.text, "<H")
    return sized(0xAA, body + text("") + text("") + struct.pack("<I", 1))


def header(columns):
    described = (bytes(4) + b"\1\0" + TYPES[kind] + text(name) for name, kind in columns.items())
    return struct.pack("<BH", 0x81, len(columns)) + b"".join(described)


def integers(*values):
    return header({"n": "int"}) + b"".join(struct.pack("<BBi", 0xD1, 4, n) for n in values)


# ---- What the driver sends ----


class Request:
    def __init__(self, data):
        self.data, self.at = data, int.from_bytes(data[:4], "little")

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def number(self, size):
        return int.from_bytes(self.take(size), "little")

    def long_text(self, kind):
        most = self.number(2 if kind == 0xE7 else 4)
        self.take(len(COLLATION))
        if most != 0xFFFF:
            size = self.number(2 if kind == 0xE7 else 4)
            return None if size in (0xFFFF, 0xFFFFFFFF) else self.take(size).decode("utf-16-le")
        if self.number(8) == 2**64 - 1:
            return None
        return b"".join(iter(lambda: self.take(self.number(4)), b"")).decode("utf-16-le")

    def parameter(self):
        self.take(2 * self.number(1) + 1)  # its name and status
        kind = self.number(1)
        if kind in (0xE7, 0x63):
            return self.long_text(kind)
        scale = 0 if kind == 0x28 else self.number(1)
        value = self.take(self.number(1))
        if not value:
            return None
        if kind == 0x26:
            return int.from_bytes(value, "little", signed=True)
        assert kind in (0x28, 0x2A), f"the stand-in has no type {kind:#x}"
        day = datetime.min + timedelta(int.from_bytes(value[-3:], "little"))
        ticks = int.from_bytes(value[:-3], "little")
        return day + timedelta(microseconds=ticks * 10**6 // 10**scale)


def convert(value, kind):
    if value is None:
        return None
    if kind == "nvarchar(5)":
        if len(str(value)) > 5:
            raise Refusal(2628, "String or binary data would be truncated in table 't'.")
        return str(value)
    try:
        if kind == "int":
            return int(value)
        if kind == "date":
            return date.fromisoformat(str(value)[:10])
        if isinstance(value, datetime):
            return value
        return datetime.strptime(value + " 00:00:00"[len(value) - 10:], "%Y-%d-%m %H:%M:%S")
    except ValueError:
        raise Refusal(245 if kind == "int" else 241, f"Conversion failed for {kind}.") from None


class Session(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.pending, self.prepared, message = None, [], b""
        while head := self.rfile.read(8):
            message += self.rfile.read(int.from_bytes(head[2:4], "big") - 8)
            if head[1] & 1:
                reply, message = self.answer(head[0], message), b""
                self.wfile.write(struct.pack(">BBHI", REPLY, 1, len(reply) + 8, 0) + reply)

    def answer(self, kind, message):
        if kind == PRELOGIN:  # a version, and no encryption
            return bytes.fromhex("00000b0006" "0100110001" "ff" "0f0000000000" "02")
        if kind == LOGIN:
            name = b"\1\x74\0\0\4" + text("Microsoft SQL Server") + b"\x0f\0\0\0"
            return sized(0xE3, b"\7\5" + COLLATION + b"\0") + sized(0xAD, name) + done()
        if kind == ATTENTION:
            return done(ATTENDED)
        request = Request(message)
        if kind == TRANSACTION:
            return self.transact(request)
        if kind == BATCH:
            return self.run(request.take(len(message)).decode("utf-16-le"), [], 0xFD)
        return self.call(request)

    def transact(self, request):
        begin, commit = 5, 7
        action = request.number(2)
        if action == commit and self.pending:
            self.server.rows += self.pending
        self.pending = [] if action == begin or request.take(2)[1] else None
        return done()

    def call(self, request):
        size = request.number(2)
        if size == 0xFFFF:
            procedure = PROCEDURES[request.number(2)]
        else:
            procedure = request.take(2 * size).decode("utf-16-le")
        request.take(2)
        values, handle = [], b""
        while request.at < len(request.data):
            values.append(request.parameter())
        if procedure in ("sp_prepare", "sp_prepexec"):
            self.prepared.append(values[2])
            handle = b"\xac" + bytes(3) + b"\1" + bytes(6) + b"\x26\4\4"
            handle += struct.pack("<i", len(self.prepared))
        statement = {
            "sp_executesql": lambda: (values[0], values[2:]),
            "sp_execute": lambda: (self.prepared[values[0] - 1], values[1:]),
            "sp_prepexec": lambda: (values[2], values[3:]),
        }.get(procedure)
        reply = self.run(*statement(), 0xFF) if statement else b""
        return reply + b"\x79" + bytes(4) + handle + done(token=0xFE)

    def run(self, sql, values, token):
        more = MORE if token == 0xFF else 0
        reply = b""
        try:
            if "@@TRANCOUNT" in sql:
                reply = integers(self.pending is not None)
            elif "WHERE 1 = 0" in sql:
                reply = header(self.server.columns)
            elif "twice" in sql:  # a lookup's query
                reply = integers(*(2 * n for n in values if n is not None))
            elif "fails_late" in sql:
                reply = integers(1, 2) + done(MORE | COUNTED, 2, token)
                raise Refusal(50000, "The second step failed.")
            elif sql.startswith("INSERT"):
                self.insert(re.findall(r"\w+", re.search(r"\((.*?)\)", sql)[1]), values)
        except Refusal as refusal:
            if refusal.number in (241, 245) or self.server.xact_abort:
                self.pending = None
            return reply + error(refusal) + done(FAILED | more, token=token)
        return reply + done(more, token=token)

    def insert(self, names, values):
        kinds = [self.server.columns[name] for name in names]
        rows = [[*map(convert, row, kinds)] for row in zip(*[iter(values)] * len(names))]
        if any(-1 in row for row in rows):
            raise Refusal(547, "The INSERT statement conflicted with the CHECK constraint.")
        (self.server.rows if self.pending is None else self.pending).extend(rows)


@contextmanager
def sql_server(**columns):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Session) as server:
        server.columns, server.rows, server.xact_abort = columns, [], False
        server.string = (
            f"Driver=FreeTDS;Server=127.0.0.1;Port={server.server_address[1]};Uid=tester;"
            "TDS_Version=7.4;ClientCharset=UTF-8"
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
