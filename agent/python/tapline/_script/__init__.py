"""Records the pandas and Polars steps of a script that `python -m tapline` runs."""
