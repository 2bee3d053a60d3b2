"""Typed values in JSON, repr, markdown and prose, and when two are the same."""
