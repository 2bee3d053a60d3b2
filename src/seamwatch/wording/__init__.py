"""Verdicts and incidents as sentences."""
