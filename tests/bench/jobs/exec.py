"""What `exec` adds to a job, and how it keeps up with the job's output."""

import statistics

from measure import Contender, Sample, compare, expect, heading, report, run, verdict
from workshop import Workshop

JOB_SECONDS = 10
LINES_KEPT = 1_000_000


def measure_overhead(workshop: Workshop) -> None:
    """The cost is that of starting and ending, so a job of no length shows it with least noise."""
    heading(f"What exec adds to a job of {JOB_SECONDS} s")
    with workshop.empty_home() as home:
        added = statistics.median(
            home.tapline("exec", "true").seconds - run("true").seconds
            for _ in range(4 * workshop.runs)
        )
        home.catch_up()
        expect(home.query("SELECT count(*) FROM runs"), (4 * workshop.runs,), "runs stored")
    share = added / JOB_SECONDS
    report("Tapline", f"{added * 1000:8.1f} ms  {share:.2%} " + verdict("1%", share < 0.01))


WATCHED_JOBS = {
    "a pipeline of 8": "sleep {seconds}" + " | cat" * 7,
    "200 processes": "for i in $(seq 200); do sleep {seconds} & done; wait",
    "short commands": "while ((SECONDS < {seconds})); do /bin/true | /bin/true; done",
}


def measure_watching(workshop: Workshop) -> None:
    """The job's last act is to read how much processor time its `exec` has used."""
    heading(f"The processor time that exec takes to watch a job of {JOB_SECONDS} s")
    for name, line in WATCHED_JOBS.items():
        used = workshop.fresh("schedstat")
        job = f"{line.format(seconds=JOB_SECONDS)}; cat /proc/$PPID/task/*/schedstat >'{used}'"
        with workshop.empty_home() as home:
            home.tapline("exec", "--", "bash", "-c", job)
        seconds = sum(int(row.split()[0]) for row in used.read_text().splitlines()) / 1e9
        share = seconds / JOB_SECONDS
        report(name, f"{seconds * 1000:8.1f} ms  {share:.2%} " + verdict("1%", share < 0.01))


def measure(workshop: Workshop) -> None:
    measure_overhead(workshop)
    measure_watching(workshop)
    count = min(workshop.message_count, LINES_KEPT)
    job = f"head -n {count} '{workshop.messages}'"

    def tapline(check: bool) -> Sample:
        with workshop.empty_home() as home:
            sample = home.run("sh", "-c", f"'{home.program}' exec {job} >/dev/null")
            home.catch_up()
            stored = "SELECT count(*) FROM events WHERE type = 1001 AND length(message) = 80"
            expect(home.query(stored), (count,), "lines stored")
        return sample

    def tee(check: bool) -> Sample:
        log = workshop.fresh("tee.log")
        sample = run("sh", "-c", f"{job} | tee '{log}' >/dev/null")
        expect(log.stat().st_size, 81 * count, "bytes logged")
        return sample

    compare(
        f"A line of a job's output, {count:,} in a row",
        workshop.runs,
        [Contender("Tapline", tapline), Contender("tee to a file", tee)],
        per=count,
    )
