"""What `python -m tapline` adds to a pandas or Polars script, from its start to its exit."""

import random
import sys
from functools import partial

from measure import Contender, Missing, Sample, Word, compare, expect, report, run
from workshop import HERE, Workshop

CUSTOMERS = 10_000
STEPS = 6


def measure(workshop: Workshop) -> None:
    rows, chance = min(workshop.rows, 1_000_000), random.Random(1)
    orders, customers = workshop.fresh("orders.csv"), workshop.fresh("customers.csv")
    with orders.open("w") as file:
        file.write("id,customer,item,amount\n")
        for n in range(rows):
            customer, amount = chance.randrange(CUSTOMERS + 100), chance.uniform(1, 60)
            file.write(f"{n},{customer},item {n % 997},{amount:.2f}\n")
    regions = (f"{n},region {n % 20}\n" for n in range(CUSTOMERS))
    customers.write_text("customer,region\n" + "".join(regions))

    def timed(library: str, interpreter: Word, wrapper: list[str], check: bool) -> Sample:
        script = [HERE / "programs" / "frame_script.py", library, orders, customers]
        command = [interpreter, *wrapper, *script, workshop.fresh("sales.csv")]
        with workshop.empty_home() as home:
            sample = home.run("env", f"PYTHONPATH={workshop.build / 'python'}", *command)
            home.catch_up()
            if wrapper:
                expect(home.query("SELECT count(*), max(rows) FROM paths"), (STEPS, rows), "paths")
        return sample

    for library in "pandas", "polars":
        try:
            python = sys.executable if library == "pandas" else workshop.peer_python(library)
        except Missing as reason:
            report(library, f"missing: {reason}")
            continue
        # Every way of installing the package compiles it, as it does pandas and Polars.
        run(python, "-m", "compileall", "-q", workshop.build / "python")
        contenders = [
            Contender("Tapline", partial(timed, library, python, ["-m", "tapline"])),
            Contender("python alone", partial(timed, library, python, []), target=0.95),
        ]
        title = f"A {library} script that reads, merges and writes {rows:,} rows"
        compare(title, workshop.runs, contenders)
