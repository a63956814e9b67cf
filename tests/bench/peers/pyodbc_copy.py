"""Copies a table to a CSV file, or a file to a table, as quickly as pyodbc's own means allow."""

import csv
import itertools
import sys

import pyodbc

BATCH = 10_000

direction, string, path = sys.argv[1:]
cursor = pyodbc.connect(string).cursor()
if direction == "read":
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(column[0] for column in cursor.execute("SELECT * FROM orders").description)
        while rows := cursor.fetchmany(BATCH):
            writer.writerows(rows)
else:
    cursor.fast_executemany = "SQLite" not in string  # with whose driver it crashes
    with open(path, newline="", encoding="utf-8") as file:
        reader = csv.reader(file)
        insert = f"INSERT INTO orders VALUES ({', '.join('?' for _ in next(reader))})"
        while rows := list(itertools.islice(reader, BATCH)):
            cursor.executemany(insert, rows)
    cursor.commit()
