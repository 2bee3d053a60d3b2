"""Masking of the text that leaves the sessions stage."""
