"""Metrics, health and the JSON API."""
