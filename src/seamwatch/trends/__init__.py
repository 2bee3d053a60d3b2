"""Detectors, the ledger of changes, attribution and incidents."""
