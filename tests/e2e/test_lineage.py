"""OpenLineage's events name files and tables as other producers do, so that jobs connect."""

import subprocess
import uuid

from harness import BUILD
from packages import run, task
from sql_server import sql_server
from test_databases import FROM_FILE, TO_FILE, destination, flow, numbers, source, use
from wire import BEGIN, END, connected

SECRET = "s3cr3t-t0ken"


def events(tapline, target):
    target.taken.clear()
    tapline("forward", "openlineage", target.url, "--once")
    assert SECRET not in str(target.taken)
    return [event for _, event in target.taken]


def names(event):
    return [[(it["namespace"], it["name"]) for it in event[side]] for side in ("inputs", "outputs")]


def test_jobs_of_every_kind_spell_a_file_alike(tapline, target, python):
    folder = tapline.folder
    (folder / "sub").mkdir()
    (folder / "raw 1.csv").write_text("n,word,big\n1,a,1234\n,a,1\n30,b,2\n")
    parent, root = str(uuid.uuid4()), str(uuid.uuid4())
    ids = {
        "OPENLINEAGE_PARENT_ID": f"airflow://host/dag.task/{parent}",
        "OPENLINEAGE_ROOT_PARENT_ID": f"airflow/dag/{root}",
    }
    files = "--reads", "raw=sub/../raw 1.csv", "--reads", "no=absent", "--writes", "c=./copy.csv"
    tapline("exec", *files, "--", "cp", "raw 1.csv", "copy.csv", env=ids)
    (folder / "job.py").write_text(
        "import pandas\npandas.read_csv('copy.csv').dropna().to_csv(path_or_buf='in.csv')"
    )
    unparsed = {**python.env, "OPENLINEAGE_PARENT_ID": "a/b/c"}
    tapline.execute(python.interpreter, "-m", "tapline", "job.py", env=unparsed)
    run(tapline, flow(FROM_FILE, TO_FILE))

    start, copy, _, script, _, package = events(tapline, target)
    chain = [[("file", f"{folder}/{name}.csv")] for name in ("raw 1", "copy", "in", "out")]
    assert [names(event) for event in (copy, script, package)] == [
        chain[i:i + 2] for i in range(3)
    ]
    written = [event["outputs"][0]["outputFacets"] for event in (copy, script, package)]
    assert [facets["outputStatistics"]["rowCount"] for facets in written] == [3, 2, 2]

    quality = copy["inputs"][0]["inputFacets"]["dataQualityMetrics"]
    n, word, big = quality["columnMetrics"].values()
    assert (quality["rowCount"], word) == (3, {"nullCount": 0, "distinctCount": 2})
    assert (n["nullCount"], n["min"], n["max"]) == (1, 1, 30)
    assert "max" not in big and big["quantiles"]["0.5"] == 2
    assert package["outputs"][0]["facets"]["dataQualityMetrics"]["rowCount"] == 2

    facet = copy["run"]["facets"]["parent"]
    assert facet == start["run"]["facets"]["parent"] and script["run"]["facets"] == {}
    assert facet["job"] == {"namespace": "airflow://host", "name": "dag.task"}
    assert (facet["run"]["runId"], facet["root"]["run"]["runId"]) == (parent, root)


def test_the_credentials_of_a_url_are_left_out(tapline, python):
    urls = [f"s3://me:a/{SECRET}@lake/day/x.csv?key={SECRET}", "gs://lake/a@b", "https://host/a"]
    code = (
        "import sys; from tapline._script.datasets import place_of\n"
        "for url in sys.argv[1:]: print(place_of('read_csv', (url,), {}))"
    )
    said = tapline.execute(python.interpreter, "-c", code, *urls, env=python.env).stdout
    assert said.splitlines() == ["s3://lake day/x.csv", "gs://lake a@b", "None"]


def test_the_files_of_a_glob_do_not_share_figures(tapline, target):
    (tapline.folder / "a.csv").write_text("n\n1\n")
    (tapline.folder / "b.csv").write_text("n\n1\n2\n")
    tapline("exec", "--reads", "all=*.csv", "--", "true")
    facets = [dataset["inputFacets"] for dataset in events(tapline, target)[1]["inputs"]]
    assert [(each["inputStatistics"]["rowCount"], len(each)) for each in facets] == [(1, 1), (2, 1)]


def test_tables_have_their_standard_names(tapline, target, database):
    database.execute("".join(f"CREATE TABLE {name} (n int);" for name in ("a", "b", "c", "t")))
    database.execute("INSERT INTO a VALUES (1)")
    if database.name == "postgres":
        (name,), = database.rows("SELECT current_database()")
        namespace, prefix = "postgres://localhost:5432", f"{name}.public."
    else:
        namespace, prefix = "sqlite", f"{database.path}."
    database.string += f";Pwd={SECRET}"
    query = (
        'WITH w (n) AS (SELECT n FROM "b") SELECT x.n, 2 AS m FROM (SELECT n FROM a) x, w'
        " LEFT JOIN c ON c.n IS DISTINCT FROM w.n /* FROM d */ WHERE 'FROM e' > '' ORDER BY 1, m"
    )
    use(tapline, database, flow(source(table="[dbo].[a]"), destination("t")))
    use(tapline, database, flow(source(query=query), TO_FILE))
    _, copy, _, queried = events(tapline, target)
    assert names(copy) == [[(namespace, f"{prefix}a")], [(namespace, f"{prefix}t")]]
    assert names(queried)[0] == [(namespace, prefix + name) for name in "abc"]


def test_rows_that_were_not_committed_are_not_counted(tapline, target):
    with sql_server(n="int") as server:
        server.string += f";Database=Sales;Pwd={SECRET}"
        for values, status in ([1, 2], 0), ([1, "lots"], 1):
            numbers(tapline, values)
            use(tapline, server, flow(FROM_FILE, destination("t")), status=status)
        rejects = task("Save", "flat file destination", file="out.csv", **{"from": "Write.errors"})
        use(tapline, server, flow(FROM_FILE, destination("t"), rejects))
    good, failed, partial = (event["outputs"][-1] for event in events(tapline, target)[1::2])
    assert good["namespace"] == f"mssql://127.0.0.1:{server.server_address[1]}"
    assert good["name"] == "Sales.dbo.t"
    assert good["outputFacets"]["outputStatistics"]["rowCount"] == 2
    assert failed["outputFacets"] == partial["outputFacets"] == {}


def test_a_run_that_ends_twice_has_one_terminal_event(tapline, target, pb):
    server = tapline.start(BUILD / "tapline", "serve", stderr=subprocess.PIPE)
    assert b"collecting" in server.stderr.readline()
    with connected(pb, tapline.json("status")[0]["endpoint"]) as publisher:
        publisher.send(1, BEGIN, dict(vanished={}))
        publisher.send(3, END)
    assert tapline.query("SELECT count(*) FROM changes WHERE kind = 'ended'") == [(2,)]
    assert [event["eventType"] for event in events(tapline, target)] == ["START", "COMPLETE"]
