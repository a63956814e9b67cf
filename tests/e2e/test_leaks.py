"""Secrets and masked values go in by every way, and then everything that comes out is searched.

Each planted value is `hush` and then a word of its own, so a failure names the way that it came.
"""

import copy
import json
import os
import re
import signal
import zipfile
from pathlib import Path

import packages
import ssis
from harness import job
from packages import task

# A block's directory has the start of a text backwards.
PLANTED = re.compile(rb"hush\w+|\w*hsuh", re.IGNORECASE)

# What must be found, or the search has looked in the wrong place.
IN_A_MESSAGE, IN_A_CELL = "in-a-message", "in-a-cell"

ENVIRONMENT = {
    "PGPASSWORD": "hushEnvName",
    "DATABASE_URL": "postgres://ada:hushEnvUrl@db/orders",
    "WAREHOUSE": "Driver=X; Uid=ada; Pwd={hushEnv;hushOdbc}",
    "TAPLINE_HEADERS": "Authorization: Basic hushBasic1\nX-ClickHouse-Key: hushHeader",
}
SAID = " ".join([IN_A_MESSAGE, "hushEnvName hushEnvUrl hushEnv;hushOdbc hushBasic1 hushHeader"])


def files(folder):
    found = {}
    for path in folder.rglob("*"):
        try:
            found[str(path)] = path.read_bytes() if path.is_file() else b""
        except FileNotFoundError:  # the collector has just removed it
            pass
    return found


def assert_clean(found):
    leaks = {}
    for place, content in found.items():
        for value in PLANTED.findall(content if isinstance(content, bytes) else content.encode()):
            leaks.setdefault(value.decode(), place)
    assert leaks == {}


def bundle(tapline, run, *options):
    tapline("bundle", run, "-o", "b.zip", *options)
    with zipfile.ZipFile(tapline.folder / "b.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def ask_about_run(tapline, web, run):
    questions = [("report", run, "--all", "--format", "html"), ("log", run), ("why", run)]
    found = {str(words): tapline(*words).stdout for words in questions}
    for ending in "", "/graph", "/why", "/log":
        found[f"api {run}{ending}"] = json.dumps(web.get(f"runs/{run}{ending}"))
    return found | {f"bundle {run} {name}": part for name, part in bundle(tapline, run).items()}


def assert_nothing_leaks(tapline, web, target):
    found, unpacked = {}, 0
    for (run,) in tapline.query("SELECT id FROM runs"):
        found |= ask_about_run(tapline, web, run)
        manifest = json.loads(found[f"bundle {run} manifest.json"])
        unpacked += sum(file["rows"] for file in manifest["files"])
    assert [(unpacked,)] == tapline.query("SELECT sum(rows) FROM blocks")  # each was decompressed

    for address in "runs", "packages", "live":
        found[f"api {address}"] = json.dumps(web.get(address))
    for kind, *more in ["otlp"], ["openlineage"], ["clickhouse", "--rows"]:
        target.answers = [(200, "")] * 9 if kind == "clickhouse" else []
        said = tapline("forward", kind, target.url, "--once", *more, env=ENVIRONMENT).stderr
        found[kind], target.taken = said + str(target.taken), []
    assert target.authorizations[0] == "Basic hushBasic1"
    found["metrics"] = tapline("metrics").stdout
    tapline("backup", "backup.db")
    found["backup"] = (tapline.folder / "backup.db").read_bytes()
    for name in "cmdline", "environ":
        found[name] = Path(f"/proc/{tapline.collector()}/{name}").read_bytes()
    assert_clean(found | files(tapline.home))

    def holding(text):
        return {place.split()[0] for place in found if text in str(found[place])}

    assert holding(IN_A_MESSAGE) >= {"api", "bundle", "otlp", "clickhouse", "backup"}
    assert holding(IN_A_CELL) >= {"bundle", "clickhouse"}


def plant_from_c(tapline):
    steps = ["mask=name", "run=c", "secret=hushDeclared", "parameter=db://ada:hushCUrl1@db/x"]
    steps += [f"say={SAID} hushDeclared hushCUrl1", "task=hushDeclared", "path=hushDeclared"]
    steps += ["rows=3", "spawn=tapline fire error hushDeclared hushCUrl1", "end=failed", "end"]
    tapline.execute(job("actor"), *steps, env=ENVIRONMENT)


def plant_from_python(python):
    python(
        f"""
        import logging, os, subprocess
        logging.basicConfig(handlers=[tapline.LogHandler()])
        with tapline.run("python", mask=["email"]):
            tapline.secret("hushPython")
            tapline.parameters(api_key="hushPyName", source="Server=x;Password=hushPyOdbc")
            tapline.variable("hushPython", "https://h/p?n=1&token=hushPyQuery")
            tapline.tap("rows", [{{
                "email": "hushMasked", "password": "hushColumn", "hushPython": 1,
                "note": "{IN_A_CELL} hushPython hushPyOdbc", "more": {{"token": "hushNested"}},
            }}])
            logging.error("%s hushPyName hushPyQuery", "{SAID}")
            subprocess.run(["tapline", "fire", "info", "hushPython"])
            raise ValueError(os.environ["DATABASE_URL"])
        """,
        env=ENVIRONMENT,
        status=1,
    )


def plant_from_the_shell(tapline):
    (tapline.folder / "in.csv").write_text(
        f"id,email,token,note\n1,hushCsv,hushCsvName,{IN_A_CELL} hushLogin\n2,hushRagged\n"
    )
    (tapline.folder / "in.json").write_text('{"a": {"email": "hushJson"}}\n{"email": "hushBroken\n')
    line = """env >&2; true --password=hushOption -H 'X-Api-Key: hushCurlKey'
        echo hushOption hushCurlKey hushParam1 >&2; tapline fire warning "$LOGIN"
        tapline probe json < in.json; PASSWORD=hush1 cat in.csv | tapline probe csv | false"""
    options = ["--secret=LOGIN", "--param=db=Pwd=hushParam1;Uid=ada", "--mask=email", "--tap=*"]
    env = {**ENVIRONMENT, "LOGIN": "hushLogin"}
    tapline("exec", *options, "-c", line, env=env, status=1)
    tapline("exec", "--", "echo", "Server=x;Pwd=hushWord hushSpaced", "--token", "hushNextWord")


def test_jobs_leak_nothing(tapline, python, web, target):
    tapline("tap", "add", "--next", "c", "*")
    tapline("tap", "add", "--next", "python", "rows", "--file", "rows.csv")
    tapline("serve", "--stop")
    tapline("exec", "--", "true", env=ENVIRONMENT)  # this job starts the collector
    tapline("ls")
    collector = tapline.collector()
    os.kill(collector, signal.SIGSTOP)
    plant_from_c(tapline)
    plant_from_python(python)
    plant_from_the_shell(tapline)
    spooled = files(tapline.home)
    os.kill(collector, signal.SIGCONT)
    assert any(IN_A_CELL.encode() in content for content in spooled.values())
    assert_clean(spooled)
    assert_nothing_leaks(tapline, web, target)


def flow(name, *components, **source):
    read = task("Read", "flat file source", **{"file": "in.csv", **source})
    return task(name, "data flow", components=[read, *map(copy.deepcopy, components)])


def bad_flows(column):
    """Each has something to say of a value of the column."""
    count = task("Count", "row count")
    lookup = task("Find", "lookup", on=column, **{"from": ["Read", "Known"]})
    return [
        flow("Typed", count, columns={column: "int"}),
        flow("Ignored", count, columns={column: "int"}, on_error="ignore"),
        flow("Derived", task("Add", "derived column", columns={"n": f"(DT_I4){column}"})),
        flow("Ragged", count, file="ragged.csv"),
        flow("Redirected", {**count, "from": "Read.errors"}, file="ragged.csv"),
        flow("Missed", task("Known", "flat file source", file="known.csv"), lookup),
    ]


def test_packages_leak_nothing(tapline, web, target, postgres):
    shown = {}

    def run(*tasks, options=(), **keys):
        shown[f"stderr {len(shown)}"] = packages.run(
            tapline, *tasks, options=["--tap=*", *options], env=env, max_errors=0, **keys
        )

    env = {**ENVIRONMENT, "LOGIN": "hushLogin", "LONG": "hushLong" + "9x" * 100}
    postgres.execute("create table t (email int, password int, note text)")
    load = task("Load", "database destination", connection="Db", table="t")
    for column, options in ("email", ["--mask=email"]), ("password", []):
        (tapline.folder / "in.csv").write_text(f"{column},note\nhush{column},{IN_A_CELL}\n")
        (tapline.folder / "known.csv").write_text(f"{column},known\nnone,1\n")
        (tapline.folder / "ragged.csv").write_text(f"{column},note\na,b\nc,d\nhushRagged{column}\n")
        flows = [*bad_flows(column), flow("Loaded", load)]
        run(*flows, options=options, connections={"Db": postgres.string})
        assert len(tapline.messages(event_name="OnError")) == 5

    (tapline.folder / "secret").write_text("hushFromFile\n")
    (tapline.folder / "in.csv").write_text(f"n\n{env['LONG']}\n")
    given = ["--param-env=login=LOGIN", "--param-env=long=LONG", "--param-file=pin=secret"]
    run(
        task("Tell", "log", values=True, message=f'="{SAID}" + @login + @pin + @quiet + @url'),
        task("Script", "script", command="env; echo hushGiven1; exit 1"),
        task("Ask", "execute sql", connection="Gone", sql="select 1"),
        flow("Cut", task("Count", "row count"), columns={"n": "int"}),
        options=[*given, "--param=quiet=hushQuiet", "--connection=Gone=Driver=no;Pwd=hushGiven1"],
        parameters={"login": "", "long": "", "pin": "", "quiet": {"sensitive": True}},
        variables={"url": "db://ada:hushVariable@db"},
        connections={"Gone": "Driver=no;Pwd=hushWritten"},
    )

    database = ssis.manager("Db", "OLEDB", ConnectionString="User ID=a;Password=hushSsisFile")
    variable = ssis.variable("Source", "Data Source=x;Password=hushSsisVariable;")
    steps = ssis.tasks(ssis.sql("Ask", "select 1"))
    ssis.package(tapline.folder / "p.dtsx", ssis.variables(variable), steps, managers=[database])
    connection = "--connection=*=Driver=no;PWD=hushSsisGiven"
    shown["ssis"] = tapline("run", "p.dtsx", connection, "--logging=verbose", status=1).stderr
    assert_clean(shown)
    assert_nothing_leaks(tapline, web, target)


def test_the_catalog_stores_no_secret(tapline):
    said = {}

    def refused(*words, status=2, **options):
        said[len(said)] = tapline(*words, status=status, env=ENVIRONMENT, **options).stderr
        assert "stored" in said[len(said) - 1], words

    (tapline.folder / "jobs").mkdir()

    def write(**keys):
        tell = task("Tell", "log", message="=@source")
        packages.write(tapline, tell, file="jobs/j.yaml", **{"parameters": {"source": ""}, **keys})

    for keys in [
        dict(connections={"Db": "Driver=X;Pwd=hush1"}),
        dict(connections={"Db": '="Server=" + @source + ";Password=hush2"'}),
        dict(variables={"api_key": "hushVariable"}),
        dict(variables={"api_key": {"value": "hushVariable"}}),
        dict(parameters={"source": "db://ada:hush3@db"}),
        dict(on_error=[task("Mail", "script", command="mail --password hush4")]),
    ]:
        write(**keys)
        refused("deploy", "jobs", "--folder=F")
    write(connections={"Db": '="Uid=ada;Pwd=" + @source + ";Server=db"'})
    tapline("deploy", "jobs", "--folder=F")

    (tapline.folder / "ssis").mkdir()
    ssis.package(tapline.folder / "ssis/p.dtsx", ssis.variables(ssis.variable("Token", "hushSsis")))
    refused("deploy", "ssis", "--folder=F")

    script = """DECLARE @id bigint
        EXEC catalog.create_execution 'F', 'jobs', 'j', @execution_id = @id OUTPUT
        EXEC catalog.set_execution_parameter_value @id, 30, 'source', ?"""
    for value in "db://ada:hush5@db", "Server=db;Pwd=hush6", "as hushEnvUrl":
        refused("create", "F/jobs/j", f"--param=source={value}")
        refused("env", "set", "F/prod", f"source={value}")
        refused("tsql", "-", value, input=script, status=1)
    refused("tap", "add", "--next", "job", "p", "--where", "a = 'hushEnvName'")
    refused("view", "last", "p", "--break-when", "a = 'hushEnvName'")

    tapline("env", "set", "F/prod", "--from-env", "source=LOGIN")
    tapline("env", "link", "F/prod", "F/jobs")
    run = tapline("create", "F/jobs/j", "--env=prod").stdout.strip()
    said["start"] = tapline("start", run, env={"LOGIN": "hushLogin"}).stderr
    assert "***" in tapline.messages(run)
    assert_clean(said | files(tapline.home))


def recorded(tapline):
    return [text for (text,) in tapline.query("SELECT message FROM events")]


def test_credentials_in_output_and_messages_leak_nothing(tapline, python):
    dashes = "-" * 5
    key = ["hushKey" + "A" * 57, "hushKeyEnd1="]
    key = [f"{dashes}BEGIN PRIVATE KEY{dashes}", *key, f"{dashes}END PRIVATE KEY{dashes}"]
    (tapline.folder / "key.pem").write_text("\n".join(key) + "\n")
    (tapline.folder / "job.env").write_text(
        "export MYSQL_PWD='hushSourced hushSpace'\nDB_PASS=hushPlain\n"
        f"LOGIN=gh{'p'}_hushToken{'0' * 27}\n"
    )
    (tapline.folder / "job.sh").write_text(
        """mysql() { :; }; curl() { :; }; set -x
        . ./job.env
        test -n "$DB_PASS"
        PGPASSWORD=hush1 mysql -phush2 orders
        curl -H "Authorization: Bearer hush3" -d '{"password":"hush4"}' 'https://h/?sig=hush5'
        cat key.pem; cat key.pem >&2
        tapline fire warning 'no way to jdbc:oracle:thin:ada/hush6@db'
        echo 'password authentication failed for user ada; token expired'
        """
    )
    result = tapline("exec", "--", "bash", "job.sh")
    assert "hush2" in result.stderr and key[1] in result.stdout
    said = recorded(tapline)
    assert "+ mysql -p*** orders" in said and "no way to jdbc:oracle:thin:ada/***@db" in said
    assert "password authentication failed for user ada; token expired" in said

    tapline.execute(job("actor"), "run=c", "say=cannot open https://hush7@h/r.git", "end")
    assert "cannot open https://***@h/r.git" in recorded(tapline)
    python(
        """
        with tapline.run("python"):
            tapline.info("connect(password=password)")
            tapline.info("the password is wrong")
            raise OSError("no route to postgresql://ada:" + "hush" + "8@db/orders")
        """,
        status=1,
    )
    assert "the password is wrong" in recorded(tapline)
    assert "postgresql://ada:***@db/orders" in tapline("why", "last").stdout
    assert_clean(files(tapline.home))


def test_a_known_secret_is_hidden_whole_where_a_rule_sees_only_its_start(tapline):
    line = 'echo "with DB_PASS=$DB_PASS" >&2'
    env = {"DB_PASS": "hushOne hushTwo"}
    tapline("exec", f"--param=note=with DB_PASS={env['DB_PASS']}", "-c", line, env=env)
    assert "with DB_PASS=***" in recorded(tapline)
    assert_clean(files(tapline.home))


def test_a_name_that_describes_a_secret_damages_no_data(tapline):
    rows = "note,ms,token_count,password_changed_at\nnew customers,86400000,7,2027-01-02\n"
    env = {"TOKEN_TTL_MS": "86400000", "SECRET_NAME": "customer"}
    options = ["--tap=rows", "--param=token_type=customer"]
    tapline("exec", *options, "-c", "tapline probe rows >/dev/null", input=rows, env=env)
    result = tapline("export", "last", "rows")
    assert (result.stdout, result.stderr) == (rows, "")


def test_a_masked_bundle_has_no_value_that_was_never_stored(tapline):
    rows = "id,email\n" + "".join(f"{n},hush{n}@example.org\n" for n in range(100))
    (tapline.folder / "in.csv").write_text(rows + "hushRagged@example.org\n")
    line = """tapline probe table < in.csv >/dev/null; tapline probe lines --input lines < in.csv
        echo "KeyError: no account for hush3@example.org or Will Hushname in line 4" >&2; exit 1"""
    tapline("exec", "--", "bash", input=line, status=1)
    parts = bundle(tapline, "last", "--mask=email")
    assert_clean(parts)
    assert b"KeyError: no account for *** or *** *** in line 4" in parts["messages.csv"]


def test_a_burst_of_secrets_from_a_child_reaches_exec(tapline):
    secrets = [f"hush{n:03}" + "x" * 1000 for n in range(300)]
    steps = ["run=child", *(f"secret={secret}" for secret in secrets), "end"]
    (tapline.folder / "secrets").write_text("\n".join(secrets))
    (tapline.folder / "steps").write_text("\n".join(steps))
    tapline("exec", "-c", f"{job('actor')} $(cat steps); cat secrets")
    assert tapline.messages(event_name="OnOutput") == ["***"] * 300
