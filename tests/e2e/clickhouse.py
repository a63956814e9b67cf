"""Shards of Debian's clickhouse-server, on the loopback, as scripts/unpack leaves it."""

import http.client
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

CLUSTER = "fleet"
PASSWORD = "open-sesame"
HEADERS = f"X-ClickHouse-User: default\nX-ClickHouse-Key: {PASSWORD}"

CONFIG = """<yandex>
<logger><level>warning</level><log>{folder}/log</log></logger>
<listen_host>127.0.0.1</listen_host><http_port>{http}</http_port><tcp_port>{tcp}</tcp_port>
<path>{folder}/</path><mark_cache_size>67108864</mark_cache_size><timezone>UTC</timezone>
<remote_servers><{cluster}>{shards}</{cluster}></remote_servers>
<profiles><default/><reading><readonly>1</readonly></reading></profiles>
<quotas><default/></quotas>
<users><default><password>{password}</password><networks><ip>127.0.0.1</ip></networks>
<profile>default</profile><quota>default</quota></default>
<reader><password>{password}</password><networks><ip>127.0.0.1</ip></networks>
<profile>reading</profile><quota>default</quota></reader></users>
</yandex>"""
SHARD = """<shard><replica><host>127.0.0.1</host><port>{}</port><password>{}</password>
</replica></shard>"""


class Shard:
    def __init__(self, root: Path, folder: Path, port: int) -> None:
        self.root, self.folder, self.port = root, folder, port
        self.url = f"http://127.0.0.1:{port}"

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self.root / "usr/sbin/clickhouse-server", f"--config-file={self.folder}/config.xml"],
            env={"LD_LIBRARY_PATH": os.pathsep.join(map(str, self.root.glob("usr/lib/*-linux-*")))},
            cwd=self.folder,
            stderr=subprocess.DEVNULL,
        )

    def answers(self) -> bool:
        assert self.process.poll() is None, f"ClickHouse has stopped; see {self.folder}/log"
        try:
            return self.ask("SELECT 1") == "1"
        except ConnectionError:
            return False

    def ask(self, sql: str) -> str:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        headers = {"X-ClickHouse-User": "default", "X-ClickHouse-Key": PASSWORD}
        connection.request("POST", "/", sql, {**headers, "Connection": "close"})
        response = connection.getresponse()
        text = response.read().decode().strip()
        assert response.status == 200, text
        return text

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


@contextmanager
def two_shards(root: Path, scratch: Path) -> Iterator[list[Shard]]:
    """They have been started, and may not answer yet."""
    ports = free_ports(4)
    members = "".join(SHARD.format(tcp, PASSWORD) for tcp in ports[2:])
    with ExitStack() as stack:
        shards = [Shard(root, scratch / f"shard-{port}", port) for port in ports[:2]]
        for shard, tcp in zip(shards, ports[2:]):
            shard.folder.mkdir()
            config = CONFIG.format(
                folder=shard.folder,
                http=shard.port,
                tcp=tcp,
                cluster=CLUSTER,
                shards=members,
                password=PASSWORD,
            )
            (shard.folder / "config.xml").write_text(config)
            shard.start()
            stack.callback(shard.kill)
        yield shards
