"""What finding the version of a large dbt project in git adds to a job."""

import statistics

from measure import expect, heading, report, run, verdict
from workshop import Workshop

JOB_SECONDS = 10
MODELS = 1000


def measure(workshop: Workshop) -> None:
    heading(f"What exec adds to a job of {JOB_SECONDS} s whose code has {MODELS:,} dbt models")
    project = workshop.fresh("dbt-project")
    (project / "models").mkdir(parents=True)
    (project / "dbt_project.yml").write_text("name: shop\n")
    for number in range(MODELS):
        (project / f"models/m{number}.sql").write_text("select a.id from orders a\n" * 80)
    script = project / "nightly.sh"
    script.write_text(": dbt build\n")
    git = ["git", "-C", str(project), "-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "models"]:
        run(*git, *words)

    with workshop.empty_home() as home:
        added = statistics.median(
            home.tapline("exec", "sh", str(script)).seconds - run("sh", str(script)).seconds
            for _ in range(4 * workshop.runs)
        )
        home.catch_up()
        models = "SELECT count(*) FROM task_values WHERE run = 1 AND name GLOB 'code file models/*'"
        expect(home.query(models), (MODELS,), "models recorded")
    share = added / JOB_SECONDS
    report("Tapline", f"{added * 1000:8.1f} ms  {share:.2%} " + verdict("1%", share < 0.01))
