"""`export --original` gives back the bytes that a probe met, and an ending chooses a format."""

import csv
import gzip
import io
import json
import random
import shlex
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import parse_json_lines

pytestmark = pytest.mark.ordinary_build

TEXTS = ["Oslo", "two words", " padded ", "a,b", "a;b", 'say "hi"', "one\ntwo"]
TEXTS += ["=SUM(A1)", "Ærø", "O'Neil", "007", "", "NA"]
TEXTS += ["back\\slash", "a/b <c>"]


def delimited(rng):
    separator, line_end = rng.choice(",;|\t"), rng.choice(["\n", "\r\n"])
    habits = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]
    out, options = io.StringIO(), f"--input csv --separator {shlex.quote(separator)} --no-header"
    if rng.random() < 0.7:
        header = csv.writer(
            out, delimiter=separator, lineterminator=line_end, quoting=rng.choice(habits)
        )
        header.writerow(["id", "full name", "note", "note", "amount "])
        options = options.replace("no-header", "header")
    writer = csv.writer(
        out, delimiter=separator, lineterminator=line_end, quoting=rng.choice(habits)
    )
    for i in range(rng.choice([1, 30, 9000])):
        writer.writerow([i, rng.choice(TEXTS), rng.choice(TEXTS), None, rng.choice([None, i / 4])])
    text = out.getvalue().removesuffix(
        rng.choice(["", "", line_end])
    ) + rng.choice(["", "", "", line_end * 2])
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return text.encode(encoding), options + " --encoding CP1252" * (encoding == "cp1252")


def json_lines(rng):
    values = [1, -2.5e30, True, None, "12", "true", "null", '"q"', "["]
    values += [{"zip": "01", "n": [1, None]}, [], "😀\b\x7f"]
    values += TEXTS
    style = dict(separators=rng.choice([(",", ":"), (", ", ": ")]), ensure_ascii=rng.random() < 0.5)
    shuffled, lines = rng.random() < 0.3, []
    for i in range(rng.choice([1, 30, 5000])):
        row = [
            ("id", i),
            ("sometimes", rng.choice(TEXTS)),
            ("név", rng.choice(values)),
            ("never", None),
            ("rare", None)
        ]
        row = [
            each for each in row if rng.random() > {"sometimes": 0.5, "rare": 0.8}.get(each[0], 0)
        ]
        lines.append(json.dumps(dict(rng.sample(row, len(row)) if shuffled else row), **style))
    line_end = rng.choice(["\n", "\r\n"])
    return (line_end.join(lines) + rng.choice([line_end, ""])).encode(), ""


FILES = [
    (b'"id","name","n"\n1,"Ada",NA\n2,NA,3\n3,"NA x",4\n', ""),
    (b'id,name\n1,"Ada L"\n2,Bob\n3,"Bob"\r\n\n,\n4,5" disk\n5,too,many\n6\n7,"open\n', ""),
    (b"Sales of May\n\nid;price;\n1;2,50;\n2;3,10;\n", ""),
    (b"id, name, n\n1, Ada, 3\n2, , 4\n", ""),
    (b"id,name\r1,Ada\r2,Bob\r", ""),
    (b"id,name\n", ""),
    (b"", ""),
    (b"id,name", "--header"),
    (b'name\nAda\n\\N\n"\\N"\n""\n', "--input csv --header"),
    (b'id\tsize\n1\t"5" disk\n2\tplain\n', ""),
    (b"1\ta\\tb\\\\c\\r\t\\N\n2\tit's\t\n3\t\\N\tNULL\n", ""),
    (b"id\tname\n1\tNULL\n2\tit\\'s\n", "--input dump"),
    (b'{ "a" : "\\u00C6\\/" , "b" : [ 1 , 2 ] }\nnot JSON\n\n{ "a" : "\\u003Cp\\u003E" }\n', ""),
    (b'{"a":1}\n{}\n{"a":NaN}\n', ""),
    (b"plain text\n\n  and \xff more\r\nlast", ""),
    (b"id   name  total\n   1 Ada     2.5\n  22 Bj\xc3\xb8rn    10\n", "--widths 4,6,6 --header"),
    (b" id | name  | n \n----+-------+---\n  1 | Ada   | x\n 22 | Grace | \n(2 rows)\n\n", ""),
    (
        b"+----+------+\n| id | name |\n"
        b"+----+------+\n|  1 | Ada  |\n| 22 | NULL |\n+----+------+\n",
        ""
    ),
    (b"| id | name |\n|---|---|\n| 1 | a\\|b |\n| 22 | Grace |\n", ""),
]


def record(tapline, tmp_path, files):
    for i, (data, _) in enumerate(files):
        (tmp_path / f"in{i}").write_bytes(data)
    lines = (
        f"tapline probe p{i} {options} < {tmp_path}/in{i} > /dev/null" for i,
        (_, options) in enumerate(files)
    )
    tapline("exec", "--tap", "*", "-c", "; ".join(lines))


def original(tapline, path, *options):
    done = tapline("export", "last", path, "--original", *options, text=False)
    return done.stdout, done.stderr


def test_a_whole_tap_comes_back_byte_for_byte(tapline, tmp_path):
    rng = random.Random(20)
    files = FILES + [delimited(rng) for _ in range(24)] + [json_lines(rng) for _ in range(12)]
    record(tapline, tmp_path, files)
    with ThreadPoolExecutor(2) as pool:
        exported = list(pool.map(lambda i: original(tapline, f"p{i}"), range(len(files))))
    assert [
        (data[:80], got[0][:80], got[1]) for (data, _),
        got in zip(files, exported) if got != (data, "")
    ] == []


def test_a_damaged_file_comes_back_too_or_is_said_to_differ(tapline, tmp_path):
    rng = random.Random(5)
    files = [(b"| id |\n|---|\n| 1 |\n\nThat is all.\n", "")]
    for data, options in FILES:
        at, stray = rng.randint(0, len(data)), rng.choice('",\n\r \t\\|x').encode()
        files.append((data[:at] + stray + data[at:], options))
    record(tapline, tmp_path, files)
    for i, (data, _) in enumerate(files):
        rows, notes = original(tapline, f"p{i}")
        assert rows == data or notes, data


def test_it_says_how_the_rows_differ_from_the_input(tapline, tmp_path):
    table = b'Account 4711\n\n"id","email"\r\n"1","a@b.no"\r\n"2","c@d.no"\r\n"3",""'
    files = [
        (table, "--mask email"),
        (b'{"a":1,"b":2}\n{"a": 3, "b": 4}\n', ""),
        (gzip.compress(b"a;b\n1;2\n"), ""),
        (table, "")
    ]
    record(tapline, tmp_path, files)
    rows, notes = original(tapline, "p0")
    assert rows.lstrip() == b'"id","email"\r\n"1","***"\r\n"2","***"\r\n"3","***"'
    assert "email is masked" in notes and "above the table are left empty" in notes
    rows, notes = original(tapline, "p1")
    assert rows == b'{"a":1,"b":2}\n{"a":3,"b":4}\n' and "not written consistently" in notes
    assert gzip.decompress(original(tapline, "p2")[0]) == b"a;b\n1;2\n"
    assert original(
        tapline, "p3", "--where", "id = 2"
    )[0] == b'Account 4711\n\n"id","email"\r\n"2","c@d.no"\r\n'
    assert tapline.query("SELECT count(*) > 0 FROM schemas WHERE title NOT NULL") == [(1,)]
    tapline("bundle", "last", "--mask", "email", "-o", "masked.zip")
    with zipfile.ZipFile(tapline.folder / "masked.zip") as bundle:
        assert not any(b"Account" in bundle.read(name) for name in bundle.namelist())
    tapline("prune", "last", "--rows")
    assert tapline.query("SELECT count(*) FROM schemas WHERE title NOT NULL") == [(0,)]

    tapline("probe", "p", "--tap", "--columns", "b", "--sample", "2", input=b"a;b\n1;=2\n3;4\n")
    rows, notes = original(tapline, "p")
    assert rows == b"b\n=2\n" and "is sampled" in notes
    assert "form of these rows is not known" in notes


def test_the_last_rows_of_a_failed_run_need_no_tap(tapline, tmp_path):
    rows = [b'%d;"name %d"\r\n' % (i, i) for i in range(60_000)]
    (tmp_path / "in").write_bytes(b"id;name\r\n" + b"".join(rows))
    tapline(
        "exec",
        "--last-rows",
        "3",
        "-c",
        f"tapline probe raw < {tmp_path}/in > /dev/null; false",
        status=1
    )
    last, notes = original(tapline, "raw")
    assert last == b"id;name\r\n" + b"".join(
        rows[-3:]
    ) and "only the last rows of the path: 3 of 60,000" in notes

    data = b"".join(
        b'{"id": %d%s}\n' % (i, [b"", b', "x": null', b', "x": "\\u00e6"'][i % 3])
        for i in range(30_000)
    )[:-1]
    (tmp_path / "in").write_bytes(data)
    tapline("exec", "-c", f"tapline probe raw < {tmp_path}/in | (cat > /dev/null; false)", status=1)
    assert original(tapline, "raw", "--at-failure") == (data, "")


def test_the_ending_of_a_file_chooses_its_format(tapline, tmp_path):
    tapline("probe", "raw", f"--tap={tmp_path}/dump.ndjson.gz", input=b'id;name\n1;"a,b"\n')
    objects = [{"id": "1", "name": "a,b"}]
    assert parse_json_lines(
        gzip.decompress((tmp_path / "dump.ndjson.gz").read_bytes()).decode()
    ) == objects

    def written(name, *options):
        tapline("export", "last", "raw", "-o", tmp_path / name, *options)
        return (tmp_path / name).read_bytes()

    assert written("x.TSV") == b"id\tname\n1\ta,b\n"
    assert written("x.txt") == written("x.jsonl", "--format", "csv") == b'id,name\n1,"a,b"\n'
    assert gzip.decompress(written("x.csv.GZ", "--original")) == b'id;name\n1;"a,b"\n'
    unpacked = subprocess.run(
        ["zstd", "-d"], input=written("x.jsonl.zst"), capture_output=True, check=True
    ).stdout
    assert parse_json_lines(unpacked.decode()) == objects

    refused = tapline("export", "last", "raw", "-o", tmp_path / "no.Parquet", status=2).stderr
    assert 'polars.DataFrame(tapline.read("last", "raw")).write_parquet("/' in refused
    assert "write_excel" in tapline(
        "exec", "--tap", f"raw={tmp_path}/no.xlsx", "--", "true", status=2
    ).stderr
    assert "a bundle is a ZIP" in tapline(
        "bundle", "last", "-o", tmp_path / "no.tar.gz", status=2
    ).stderr
    assert not list(tmp_path.glob("no.*"))
