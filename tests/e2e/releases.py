"""Homes that releases have left, in tests/releases, and the making of this release's.

Each is an archive of a store, a spool that no collector has seen, and the answers that its own
release gave about both. Beside it lie a bundle of one of its runs, and what its shipper sent of
the spool. `make release-fixture` runs this file in namespaces of its own, so that nothing of the
machine gets in."""

import json
import lzma
import re
import shutil
import socket
import struct
import subprocess
import tarfile
import threading
import uuid
from pathlib import Path

import zmq

from harness import EXAMPLES, NO_COLLECTOR, ROOT, Tapline, job, wait_until
from puppet import play
from sites import Site
from target import Target

FOLDER = ROOT / "tests" / "releases"
SCRATCH = Path("/mnt")
BOOT = SCRATCH / "boot"
KEPT = ["store.db", "spool", "runs", "next"]
BUNDLED_RUN = 3  # the first of `specimen`
INDEXED_MESSAGES = 66000  # enough for one segment of the search index

TYPES, ENCODINGS, METHODS = 13, 6, 3
COMPRESSED, FIXED_WIDTH = 5, (5, 6, 12)  # the encoding; and FLOAT, DOUBLE and GUID
BLOCK_HEAD, BLOCK_COLUMN = struct.Struct("<12xI"), struct.Struct("<BxBxII60x")


def unpack(archive, tapline):
    """Makes it the home, and returns its questions with their answers."""
    with tarfile.open(archive) as tar:
        tar.extractall(tapline.home)
    return json.loads((tapline.home / "answers.json").read_text())


def beside(archive, ending):
    return archive.with_name(archive.name.replace("tar.xz", ending))


def shipment(archive):
    """The frames that the release's shipper sent to a collector on another host."""
    lines = lzma.decompress(beside(archive, "shipped.xz").read_bytes()).decode().split()
    return [bytes.fromhex(line) for line in lines]


def record_shipment(archive):
    """Ships the archive's spool, through a relay that notes each frame."""
    collector, frames = Tapline(SCRATCH, SCRATCH / "collector"), []
    with Site(collector, SCRATCH / "collector") as site, zmq.Context() as context:
        host = site.host("far")
        with tarfile.open(archive) as tar:
            tar.extractall(host.home, [e for e in tar if e.name.startswith(("spool", "runs"))])
        with context.socket(zmq.ROUTER) as front, site.connect(context, host) as back:
            front.linger, front.curve_server = 0, True
            front.curve_secretkey = bytes.fromhex((collector.home / "key").read_text())
            site.ship(host, f"tcp://127.0.0.1:{front.bind_to_random_port('tcp://127.0.0.1')}")
            while host.unshipped():
                if front.poll(10):
                    shipper, frame = front.recv_multipart()
                    frames.append(frame)
                    back.send(frame)
                if back.poll(10):
                    front.send_multipart([shipper, back.recv()])
    text = "\n".join(frame.hex() for frame in frames)
    beside(archive, "shipped.xz").write_bytes(lzma.compress(text.encode()))


def record_store(tapline):
    play(tapline, "pruned", "end 7")
    tapline("prune", "pruned")
    play(tapline, "chatty", f"count {INDEXED_MESSAGES}", "end 7")
    tapline("tap", "add", "--next", "specimen", "all")
    tapline("tap", "add", "--next", "specimen", "all", "--where", "id % 9 == 0", "--columns", "id")
    tapline.execute(job("specimen"))
    tapline("pin", "specimen")

    shutil.copytree(EXAMPLES, tapline.folder / "examples")
    tapline("deploy", "examples", "--folder", "Demo")
    tapline("env", "set", "Demo/prod", "output=sorted.csv")
    tapline("env", "link", "Demo/prod", "Demo/examples")
    tapline("run", "Demo/examples/customers", "--env", "prod", "--tap", "Capital")
    tapline("create", "Demo/examples/customers")

    with Site(tapline, SCRATCH) as site:
        line = "seq 3 | tapline probe numbers --input lines"
        site.host("far")("exec", "--ship-to", site.address, "--tap", "numbers", "-c", line)
    elsewhere = Tapline(SCRATCH, SCRATCH / "elsewhere")
    play(elsewhere, "imported", "warning from a bundle", "end 4")
    elsewhere("bundle", "last", "-o", "run.zip")
    elsewhere.close()
    tapline("import", "run.zip")
    with Target() as target:
        threading.Thread(target=target.serve_forever, daemon=True).start()
        tapline("forward", "openlineage", target.url, "--once")
        target.shutdown()
    wait_until(lambda: tapline.query("SELECT 1 FROM search_index"), "the search index")


def record_nights(tapline):
    """Five usual runs and an unusual one, with a file, a log, a flow, a check and a schedule."""
    tapline("expect", "nightly", "--schedule", "15 2 * * *", "--zone", "UTC")
    tapline("tap", "add", "--always", "nightly", "raw", "--keep", "1")
    tapline("tap", "add", "--always", "nightly", "clean", "--where", "amount < 0", "--alert")
    line = "tapline probe raw --from orders < in.csv | tapline probe clean | wc -l"
    for night, last in enumerate(["1"] * 5 + ["n/a\r\n99;-1"]):
        rows = "".join(f"{night * 100 + n};{n % 7}\r\n" for n in range(30))
        (tapline.folder / "in.csv").write_text(f"Orders\r\n\r\nid;amount\r\n{rows}98;{last}\r\n")
        tapline("exec", "--name", "nightly", "--reads", "orders=in.csv", "-c", line)
    tapline("mark", "nightly", "bad")
    setting = "EXEC catalog.set_object_parameter_value 30, 'Demo', 'examples', 'input', 'in.csv',"
    tapline("tsql", "-", input=f"{setting} 'customers'")


def record_spool(tapline):
    for ending, status in [([], 0), (["kill"], -9)]:
        tapline("tap", "add", "--next", "specimen", "all")
        tapline("serve", "--stop")
        (SCRATCH / f"spooled{status}").mkdir()
        tapline.execute(job("specimen"), *ending, env=NO_COLLECTOR, status=status)
        # Out of the way, or the next collector would store it.
        for name in ("spool", "runs"):
            (tapline.home / name).rename(SCRATCH / f"spooled{status}" / name)
    tapline("tap", "add", "--next", "job", "p", "--max-rows", "2")
    tapline("serve", "--stop")
    for aside in SCRATCH.glob("spooled*"):
        shutil.copytree(aside, tapline.home, dirs_exist_ok=True)


def check_coverage(tapline):
    for (table,) in tapline.stored("SELECT name FROM sqlite_schema WHERE type = 'table'"):
        passing = table in ("sweepings", "pending_steps")  # they hold only work in progress
        assert passing or tapline.stored(f"SELECT 1 FROM {table} LIMIT 1"), f"{table} is empty"
    types, encodings, methods = set(), set(), set()
    for (block,) in tapline.stored("SELECT data FROM blocks"):
        for n in range(BLOCK_HEAD.unpack_from(block)[0]):
            place = BLOCK_HEAD.size + n * BLOCK_COLUMN.size
            kind, encoding, nulls, offset = BLOCK_COLUMN.unpack_from(block, place)
            types.add(kind)
            encodings.add(encoding)
            if encoding == COMPRESSED and kind in FIXED_WIDTH and not nulls:
                methods.add(block[offset])
    assert (len(types), len(encodings), len(methods)) == (TYPES, ENCODINGS, METHODS), (
        types, encodings, methods
    )


def list_questions(tapline):
    yield from (["ls"], ["config"], ["deployed"], ["tap", "list"], ["search", "message 6543"])
    for run, package in tapline.query("SELECT id, package FROM runs"):
        yield ["report", run]
        yield ["tap", "list", run]
        if package != "chatty":
            yield ["log", run]
    yield ["sql", "SELECT count(*), sum(length(message)) FROM catalog.event_messages"]
    blocks = "SELECT DISTINCT run, id_string, tap FROM blocks JOIN paths p ON p.id = path"
    for run, path, tap in tapline.stored(blocks):
        yield ["export", run, path, *(["--tap", tap] if tap else ["--at-failure"])]


def pack(home, archive):
    def anonymous(entry):
        entry.uname = entry.gname = ""
        return entry

    with tarfile.open(archive, "w:xz") as tar:
        for name in [*KEPT, "answers.json"]:
            tar.add(home / name, name, filter=anonymous)


def hide_machine():
    subprocess.run(["mount", "-t", "tmpfs", "none", SCRATCH], check=True)
    BOOT.write_text(f"{uuid.uuid4()}\n")
    subprocess.run(["mount", "--bind", BOOT, "/proc/sys/kernel/random/boot_id"], check=True)
    socket.sethostname("example")


def main():
    machine = re.compile(re.escape(str(ROOT).encode()) + b"|/home/|/root/")
    hide_machine()
    tapline = Tapline(SCRATCH, SCRATCH / "tapline")
    archive = FOLDER / f"{tapline('--version').stdout.split()[1]}.tar.xz"
    assert not archive.exists(), f"{archive.name} exists, and a release's fixture never changes"
    record_store(tapline)
    tapline("bundle", BUNDLED_RUN, "-o", beside(archive, "zip"))
    record_nights(tapline)
    record_spool(tapline)
    frozen = SCRATCH / "frozen"
    shutil.copytree(tapline.home, frozen, ignore=shutil.ignore_patterns("*.sock"))
    check_coverage(tapline)
    assert (frozen / "store.db-wal").stat().st_size == 0

    BOOT.write_text(f"{uuid.uuid4()}\n")  # whoever opens it will be in another boot too
    answers = [(question, tapline.json(*question)) for question in list_questions(tapline)]
    (frozen / "answers.json").write_text(json.dumps(answers))
    tapline.close()
    FOLDER.mkdir(exist_ok=True)
    pack(frozen, archive)
    record_shipment(archive)
    with tarfile.open(archive) as tar:
        for entry in filter(tarfile.TarInfo.isfile, tar):
            assert not machine.search(tar.extractfile(entry).read()), entry.name
    print(f"{archive.relative_to(ROOT)}: {archive.stat().st_size:,} bytes, {len(answers)} answers")


if __name__ == "__main__":
    main()
