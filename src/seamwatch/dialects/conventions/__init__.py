"""Attribute vocabularies that many frameworks share. Each fills in only what is still unknown."""
