"""SOURCE TARGET: what the example package does."""

import sys

import polars as pl

source, target = sys.argv[1:]
table = pl.scan_csv(source, infer_schema=False)
table = table.with_columns(pl.col("CustomerName").str.to_uppercase())
table.sort("CustomerName", maintain_order=True).sink_csv(target)
