"""The manual's examples do what it says, and its links lead somewhere."""

import os
import re
import shutil
import sys

import pytest

import ssis
from harness import BUILD, EXAMPLES, ROOT, parse_csv, wait_until
from manual import PAGES, blocks, examples, replay, shell
from python_jobs import sanitizer_settings

pytestmark = pytest.mark.ordinary_build

PICTURES = {"", "text"}

# The transcripts of these pages need nothing but an empty home.
SELF_CONTAINED = [
    "commands.md",
    "csv.md",
    "expressions.md",
    "from-ssis.md",
    "limits.md",
    "profiles.md",
    "reliability.md",
    "secrets.md",
    "values.md",
]


def test_every_example_has_a_test():
    tests = "".join(file.read_text() for file in ROOT.glob("tests/e2e/test_*.py"))
    wanted = {
        f'examples("{page}", "{language}")'
        for page in PAGES
        for language, _ in blocks(page)
        if language not in PICTURES and (language != "console" or page not in SELF_CONTAINED)
    }
    assert len(wanted) > 20 and [call for call in sorted(wanted) if call not in tests] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]

    for page in [*PAGES.values(), ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)
    contents = PAGES["README.md"].read_text().split("## The manual")[1]
    listed = re.findall(r"\(docs/(.*?)\)", contents)
    assert sorted(listed + ["README.md"]) == sorted(PAGES)


@pytest.fixture
def nightly(tapline):
    """The tutorial's job, which other pages use too."""
    for text in examples("tutorial.md", "sh")[:2]:
        shell(tapline, text)
    return lambda day: tapline.execute("./nightly", day, status=None)


@pytest.fixture
def checkout(tapline):
    """The working folder looks like a built clone, and the home is where it is by default."""
    shutil.copytree(EXAMPLES, tapline.folder / "agent" / "examples")
    (tapline.folder / "build").symlink_to(BUILD)
    tapline.home = tapline.folder.parent / ".local" / "state" / "tapline"
    tapline.env["TAPLINE_HOME"] = str(tapline.home)


def test_the_tutorial(tapline, nightly):
    for transcript in examples("tutorial.md", "console"):
        replay(tapline, transcript)

    endless, watching = examples("tutorial.md", "sh")[2:]
    job = tapline.start("bash", "-c", endless)
    wait_until(lambda: tapline.json("ls", "ticks"), "the endless job")
    header, *rows = parse_csv(shell(tapline, watching))
    assert header == ["n", "square"] and any(int(n) % 20 == 0 for n, _ in rows)
    assert job.wait() != 0 and tapline.json("ls")[0]["status"] == "canceled"


def test_the_readme(tapline, nightly, checkout):
    job, asking, package = examples("README.md", "sh")
    shell(tapline, job * 5 + "cp friday.csv monday.csv\n" + job)
    replay(tapline, *examples("README.md", "console"))
    shell(tapline, asking.replace("diff nightly", "diff nightly || test $? = 1"))
    assert [tap["alert"] for tap in tapline.json("tap", "list")] == [False, True]
    assert "customers  run 7  succeeded" in shell(tapline, package)
    assert "ÉCLAIR BAKERY" in (tapline.folder / "capital.csv").read_text()


def test_tapping_a_live_job(tapline, nightly):
    os.mkfifo(tapline.folder / "fed.csv")
    job = tapline.start("./nightly", "fed")
    (probing, _), (tapping, viewing) = examples("probe.md", "sh"), examples("taps.md", "sh")
    with (tapline.folder / "fed.csv").open("w", buffering=1) as feed:
        feed.write((tapline.folder / "monday.csv").read_text())
        wait_until(lambda: len(tapline.json("paths", "nightly", status=None)) == 2, "the probes")
        shell(tapline, tapping)
        assert [tap["status"] for tap in tapline.json("tap", "list", "nightly")] == ["removed"]
        shell(tapline, probing.split("\n", 1)[1].replace(" clean", " raw"))
        feed.write("105,screw,NO,-1,e@example.com\n")
    assert job.wait() == 0
    assert tapline.csv("export", "nightly", "raw")[-1][::4] == ["105", "***"]

    assert shell(tapline, probing.split("\n")[0] + " wait") == "loaded 44.75\n"
    for line in viewing.splitlines():
        job = tapline.start("./nightly", "fed")
        wait_until(lambda: tapline.json("ls", "--status", "running"), "the job")
        viewer = tapline.start("sh", "-c", line)
        wait_until(lambda: tapline.json("tap", "list"), "the viewer")
        shell(tapline, "cat monday.csv > fed.csv")
        shown = viewer.communicate()[0].decode()
        assert ("amount" if "--chart" in line else "104,hinge") in shown and job.wait() == 0


def test_asking_about_the_tutorials_runs(tapline, nightly):
    def ask(text):
        lines = text.replace(" 12 9", " 2 1").replace(" 12 ", " 2 ").splitlines()
        return [tapline.execute("bash", "-c", line, status=None).stdout for line in lines]

    def tapped(day):
        tapline("tap", "add", "--next", "nightly", "*")
        nightly(day)

    tapped("monday")
    tapped("wednesday")
    differences, (trace,) = map(ask, examples("diff.md", "sh"))
    assert ["fewer rows: 4 → 3" in text for text in differences] == [True] * 4
    assert ["id=102" in text for text in differences] == [False, False, True, True]
    assert "dropped here" in trace

    tapped("tuesday")
    ((_, some, last),) = map(ask, examples("export.md", "sh"))
    assert len(parse_csv((tapline.folder / "clean.csv").read_text())) == 5
    assert some == "id,amount\n103,30.00\n" and '"amount":"n/a"' in last
    _, why = ask(examples("troubleshooting.md", "sh")[1].replace("amount", "email"))
    assert "bad amount" in why


def test_from_a_failed_night_to_a_proved_fix(tapline):
    job, handing_over = examples("troubleshooting.md", "sh")
    shell(tapline, "exec 2>&1\n" + job)  # as on a terminal, where the streams cannot be told apart
    assert not (tapline.folder / "orders.csv").exists()
    for transcript in examples("troubleshooting.md", "console"):
        replay(tapline, transcript)
    assert "replay" in shell(tapline, handing_over)


def test_an_unusual_night(tapline):
    shell(tapline, *examples("unusual.md", "sh"))
    replay(tapline, *examples("unusual.md", "console"))


@pytest.mark.parametrize("page", SELF_CONTAINED)
def test_a_page_of_reference(tapline, page):
    replay(tapline, *examples(page, "console"))


def test_the_catalog_and_its_scripts(tapline, checkout):
    deploying, querying = examples("catalog.md", "sh")
    shell(tapline, deploying)
    assert "ÉCLAIR BAKERY" in (tapline.folder / "sorted.csv").read_text()
    script, procedure = examples("tsql.md", "sh")
    assert len(re.findall(r"Demo +examples +customers", shell(tapline, script))) == 2
    assert shell(tapline, procedure).split() == ["runs", "0"]
    tapline("exec", "--", "tapline", "fire", "error", "out of bolts")
    tapline("ls")
    assert "out of bolts" in shell(tapline, querying.replace("= 12", "= 3"))


def test_sql_in_every_program(tapline, checkout):
    for _ in range(2):
        tapline("run", "agent/examples/customers.yaml", "--tap", "Capital")
    for transcript in examples("sql.md", "console"):
        replay(tapline, transcript)
    (stock,), (program,) = examples("sql.md", "sh"), examples("sql.md", "python")
    assert shell(tapline, stock, env=sanitizer_settings()) == "16\n"
    said = tapline.execute(sys.executable, "-c", program, env=sanitizer_settings()).stdout
    assert said == "(16,)\n"


def test_retention_and_restoring(tapline, nightly):
    trying, restoring = examples("retention.md", "sh")
    nightly("monday")
    shell(tapline, trying)
    assert tapline.json("config", "RETENTION_WINDOW")[0]["property_value"] == "90"
    tapline("backup", "tapline.db")
    nightly("tuesday")
    tapline("ls")
    shell(tapline, restoring.replace("/mnt/safe", str(tapline.folder)))
    assert [run["status"] for run in tapline.json("ls")] == ["succeeded"]


def test_the_configuration_file(tapline):
    (settings,) = examples("install.md", "ini")
    (tapline.folder / "tapline.conf").write_text(settings)
    tapline.env["TAPLINE_CONFIG"] = "tapline.conf"
    tapline("probe", "p", "--tap", input="id,Email,Card #\n1,a@b,4111\n")
    assert tapline.csv("export", "p", "p")[1] == ["1", "***", "***"]


def test_the_dashboard_and_its_api(tapline, nightly):
    (serving,), (asking,) = examples("dashboard.md", "sh"), examples("api.md", "sh")
    nightly("tuesday")
    server = tapline.start("bash", "-c", f"exec {serving.strip()} --no-open --port 0")
    port, token = re.search(r":(\d+)/.*token=(\S+)", server.stdout.readline().decode()).groups()
    assert '"status":"failed"' in shell(tapline, asking.replace("7470", port), env={"TOKEN": token})


def test_control_flow(tapline):
    (package,) = examples("control-flow.md", "yaml")
    for name in ["inbox", "done"]:
        (tapline.folder / name).mkdir()
    files = {
        "each.yaml": package,
        "load.yaml": "parameters: {input: ''}\ntasks: [{name: Say, type: log, message: =@input}]",
        "inbox/a.csv": "",
    }
    for name, text in files.items():
        (tapline.folder / name).write_text(text)
    assert "inbox/a.csv" in tapline("run", "each.yaml").stderr
    assert (tapline.folder / "done" / "a.csv").exists()


def test_copying_between_databases(tapline, sqlite, postgres):
    (package,) = examples("databases.md", "yaml")
    (tapline.folder / "copy.yaml").write_text(package)
    for database, table, name in [(sqlite, "employee", "new"), (postgres, "people", "old")]:
        database.execute(f"CREATE TABLE {table} (name varchar(9), site varchar(9))")
        database.execute(f"INSERT INTO {table} VALUES ('{name}', 'Oslo')")
    tapline(
        *("run", "copy.yaml", "--param-env", "password=P"),
        *("--connection", f"Staff={sqlite.string}", "--connection", f"Warehouse={postgres.string}"),
        env={"P": "not needed here"},
    )
    assert len(rows := postgres.rows("SELECT name FROM people")) == 1 and rows[0][0] == "new"


def test_an_ssis_project(tapline):
    columns = ssis.output(ssis.new("Shop"))
    source = ssis.component("Clean", "FlatFileSource", columns, connection="In")
    for folder in ["Sales", "data"]:
        (tapline.folder / folder).mkdir()
    package = tapline.folder / "Sales" / "Load.dtsx"
    ssis.package(
        package,
        ssis.tasks(ssis.flow(source, ssis.show("Clean", "Clean/Shop"))),
        managers=[ssis.flat_file("In", "D:\\Data\\in.csv", ["Shop"])],
    )
    ssis.archive(tapline.folder / "Sales.ispac", {"Load.dtsx": package.read_bytes()})
    (tapline.folder / "data" / "in.csv").write_text("Shop\nNorth\n")

    (commands,) = examples("ssis-packages.md", "sh")
    *first, scripted = commands.splitlines()
    shell(tapline, "\n".join(first))
    shell(tapline, "tapline create Etl/Sales/Load --script > run-with-taps.sql")
    shell(tapline, scripted, env={"DW": "Driver=SQLite3;Database=dw.db"})
    dumps = [tapline.folder / "clean.csv", *(tapline.home / "dumps").iterdir()]
    assert [dump.read_text() for dump in dumps] == ["Shop\nNorth\n"] * 2
