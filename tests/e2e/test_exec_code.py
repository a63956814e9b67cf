"""A run knows which code it ran and who started it, and `why` and `diff` name what changed."""

import os

import pytest

from harness import act

NIGHTLY = """#!/bin/bash
set -e
cd "$(dirname "$0")"
date +%N > data.csv; date +%N >> job.log
date +%N > generated.sql; date +%N > "dumps/$(date +%N).sql"
cat dumps/*.sql generated.sql > /dev/null
sqlite=$(cat "$PWD/queries/revenue.sql")
test -z "$FAIL"
"""


def write(tapline, files):
    for name, text in files.items():
        file = tapline.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755 if text.startswith("#!") else 0o644)


def git(tapline, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return tapline.execute("git", "-C", "job", *identity, *words).stdout.strip()


def commit(tapline):
    git(tapline, "add", "-A")
    git(tapline, "commit", "-qm", "change")
    return git(tapline, "rev-parse", "HEAD")


def details(tapline):
    return {each["name"]: each["value"] for each in tapline.json("report", "last")[0]["details"]}


def code_files(tapline):
    rows = tapline.query("SELECT name FROM task_values WHERE name GLOB 'code file *'"
                         " AND run = (SELECT max(id) FROM runs) AND value NOT GLOB 'written*'")
    return {name.removeprefix("code file ") for name, in rows}


def changes(tapline):
    return [(each["name"], each["change"]) for each in tapline.json("why", "last")[0]["code"]]


@pytest.mark.parametrize("state", ["no git", "committed", "uncommitted", "already changed"])
def test_an_edited_sql_file_is_named_and_the_jobs_own_files_are_not(tapline, state):
    write(tapline, {"job/nightly.sh": NIGHTLY, "job/queries/revenue.sql": "select 1",
                    "job/data.csv": "", "job/dumps/1.sql": "", "job/other.sql": ""})
    if state != "no git":
        git(tapline, "init", "-q")
        first = commit(tapline)
    if state == "already changed":
        write(tapline, {"job/queries/revenue.sql": "select 2"})
    tapline("exec", "job/nightly.sh")
    before = details(tapline)
    tapline("exec", "job/nightly.sh")
    assert changes(tapline) == []
    assert details(tapline)["code version"] == before["code version"]

    write(tapline, {"job/queries/revenue.sql": "select 3", "job/other.sql": "another job's"})
    second = commit(tapline) if state == "committed" else None
    tapline("exec", "job/nightly.sh", env={"FAIL": "1"}, status=1)
    of_commit = [("git commit", "changed")] * (state in ("committed", "uncommitted"))
    assert changes(tapline) == [("queries/revenue.sql", "changed"), *of_commit]
    assert "queries/revenue.sql was edited" in " ".join(tapline("why", "last").stdout.split())
    diff = tapline("diff", "last", status=None).stdout
    assert "the code changed: queries/revenue.sql was edited" in diff
    after = details(tapline)
    assert after["code version"] != before["code version"]
    assert after["script"] == before["script"]
    assert after.get("git commit") == (
        None if state == "no git" else second or first + " with uncommitted changes")


def test_other_code_explains_an_unusual_run_but_makes_none_unusual(tapline):
    write(tapline, {"job.sh": "sh rows.sh | tapline probe rows >/dev/null"})
    for edit in range(7):
        write(tapline, {"rows.sh": f"echo n; seq {edit} {edit + 999}"})
        tapline("exec", "sh", "job.sh")
    assert tapline.json("ls", "--trouble") == []
    write(tapline, {"rows.sh": "echo n; seq 3000"})
    tapline("exec", "sh", "job.sh")
    why = " ".join(tapline("why", "last").stdout.split())
    assert "unusual" in why and "the code differs from run 7, the last good one: rows.sh" in why


@pytest.mark.parametrize("command, found", [
    (["bash", "-e", "app/plain"], {"plain", "a.sql"}),
    (["on-path"], {"on-path", "helper", "steps/1.sql", "steps/two words.sql"}),
    (["python3", "app/job.py"], {"job.py", "lib/__init__.py", "lib/load.py", "q/b.sql"}),
    (["-c", "cd app && cat a.sql $QUERIES/b.sql >out.sql"], {"app/a.sql", "app/q/b.sql"}),
    (["true"], set()),
])
def test_the_code_is_the_script_and_what_it_names(tapline, command, found):
    write(tapline, {
        "app/plain": "# old.sql is no longer run\nls app/a.sql app/in.csv",
        "app/on-path": '#!/bin/sh\nhere=$(dirname "$0")\n"$here"/helper',
        "app/helper": '#!/bin/sh\nfor f in "$here"/steps/*.sql; do :; done',
        "app/job.py": "from lib import load",
        "app/lib/load.py": "import pathlib\nquery = pathlib.Path('app') / 'q' / 'b.sql'",
        **{f"app/{name}": "" for name in ["old.sql", "in.csv", "q/b.sql", "steps/1.sql",
                                          "steps/two words.sql", "lib/__init__.py", "unused.py"]},
        "app/a.sql": "select 1".encode("utf-16-le").decode(),
    })
    app = tapline.folder / "app"
    tapline("exec", *command, env={"PATH": f"{tapline.env['PATH']}:{app}", "QUERIES": f"{app}/q"})
    assert code_files(tapline) == found


def test_a_job_that_updates_its_own_checkout_ran_the_new_code(tapline):
    write(tapline, {"job/run.sh": "cd job; git checkout -q $1; cat a.sql", "job/a.sql": "1"})
    git(tapline, "init", "-q")
    first = commit(tapline)
    write(tapline, {"job/a.sql": "2"})
    second = commit(tapline)
    for revision in second, first:
        tapline("exec", "sh", "job/run.sh", revision)
    assert changes(tapline) == [("a.sql", "changed"), ("git commit", "changed")]
    assert details(tapline)["git commit"] == first


def test_asking_git_changes_nothing_and_runs_nothing(tapline):
    write(tapline, {"job/run.sh": "cat job/a.sql", "job/a.sql": "1",
                    "spy": f"#!/bin/sh\ntouch {tapline.folder}/ran"})
    git(tapline, "init", "-q")
    head = commit(tapline)
    git(tapline, "config", "core.fsmonitor", tapline.folder / "spy")
    repository = tapline.folder / "job/.git"
    (repository / "hooks").mkdir(exist_ok=True)
    (repository / "hooks/post-index-change").symlink_to(tapline.folder / "spy")
    os.utime(tapline.folder / "job/a.sql", (0, 0))  # so that git would like to refresh its index
    index = (repository / "index").read_bytes()
    tapline("exec", "sh", "job/run.sh", env={"GIT_DIR": "/nonexistent"})
    assert details(tapline)["git commit"] == head
    assert (repository / "index").read_bytes() == index
    assert not (tapline.folder / "ran").exists()


@pytest.mark.parametrize("files", [{}, {"bin/git": "#!/bin/sh\n/bin/sleep 600"}])
def test_a_git_that_is_missing_or_hangs_costs_only_the_commit(tapline, files):
    write(tapline, {"run.sh": "echo done", ".git/HEAD": "", **files})
    result = tapline("exec", "/bin/sh", "run.sh", env={"PATH": str(tapline.folder / "bin")})
    assert (result.stdout, result.stderr) == ("done\n", "")
    assert {"code version", "git commit"} & set(details(tapline)) == {"code version"}


def test_a_package_has_a_version_too(tapline):
    for name in "ab":
        write(tapline, {"job.yaml": f"tasks: [{{name: {name}, type: log, message: hello}}]"})
        tapline("run", "job.yaml")
    assert changes(tapline) == [("job.yaml", "changed")]


def test_an_orchestrators_ids_find_a_run_and_are_no_difference(tapline):
    names = ["AIRFLOW_CTX_DAG_RUN_ID", "INVOCATION_ID", "GITHUB_RUN_ID"]
    tapline("exec", "--name", "job", "true", env=dict.fromkeys(names, "1"))
    act(tapline, "run=job end", env=dict.fromkeys(names[:2], "2"))
    for name in names:
        assert [run["execution_id"] for run in tapline.json("ls", "--param", f"{name}=1")] == [1]
    assert [run["execution_id"] for run in tapline.json("ls", "--param", "INVOCATION_ID=2")] == [2]
    assert tapline.json("diff", "last", status=None)[0]["parameters"] == []
