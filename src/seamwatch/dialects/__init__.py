"""Spans to observations, one file per convention."""
