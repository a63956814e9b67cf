"""A script that knows nothing of Tapline: pandas|polars ORDERS CUSTOMERS SALES"""

import importlib
import sys

library = importlib.import_module(sys.argv[1])
orders = library.read_csv(sys.argv[2])
customers = library.read_csv(sys.argv[3])
if sys.argv[1] == "pandas":
    paid = orders[orders["amount"] > 5]
    sales = paid.merge(customers, on="customer", how="left")
    revenue = sales.groupby("region")["amount"].sum()
    sales.to_csv(sys.argv[4])
else:
    paid = orders.filter(library.col("amount") > 5)
    sales = paid.join(customers, on="customer", how="left")
    revenue = sales.group_by("region").agg(library.col("amount").sum())
    sales.write_csv(sys.argv[4])
