"""The first stage: spans, by trace, to turns."""
