"""Bytes and files to spans."""
