"""SOURCE TARGET text|typed [COUNTRY AMOUNT]: prints the seconds it takes to write from memory."""

import sys
import time

import polars as pl

source, target, form, *condition = sys.argv[1:]
table = pl.read_csv(source, infer_schema=form == "typed", try_parse_dates=form == "typed")

start = time.perf_counter()
if condition:
    country, amount = condition
    table = table.filter(pl.col("Country") == country, pl.col("Amount") > float(amount))
table.write_csv(target, float_precision=2)
print(time.perf_counter() - start)
