"""One check's failure rate over time, and whether it has risen for good. Start at `series`."""
