"""The collector's peak memory while it stores a tap."""

from measure import MIB, heading, report_memory
from workshop import Workshop


def measure(workshop: Workshop) -> None:
    heading(f"Peak memory on {workshop.rows:,} tapped rows, mapped files included")
    report_memory("Collector with shipper", workshop.tapped.collector_peak, 128 * MIB)
