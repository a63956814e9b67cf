"""tapline|parquet PARQUET [CSV]: prints the seconds that Polars takes to load the tapped table.

It writes PARQUET if that is missing, and checks the rows against CSV.
"""

import sys
import time
from pathlib import Path

import polars as pl
from tapline import read

source, parquet, *check = sys.argv[1:]
if not Path(parquet).exists():
    pl.DataFrame(read("last", "raw")).write_parquet(parquet)

start = time.perf_counter()
table = pl.DataFrame(read("last", "raw")) if source == "tapline" else pl.read_parquet(parquet)
print(time.perf_counter() - start)
if check:
    text = pl.read_csv(check[0], schema=table.schema)
    sys.exit(None if table.equals(text) else f"{source} does not give the rows of {check[0]}")
