"""The collector's peak memory while it stores a tap."""

from measure import MIB, report, verdict
from workshop import Workshop

TARGET_MIB = 128


def measure(workshop: Workshop) -> None:
    print(f"\nPeak memory on {workshop.rows:,} tapped rows, mapped files included")
    peak = workshop.tapped.collector_peak / MIB
    met = peak <= TARGET_MIB
    report("Collector with shipper", f"{peak:8.0f} MiB  {verdict(f'{TARGET_MIB} MiB', met)}")
