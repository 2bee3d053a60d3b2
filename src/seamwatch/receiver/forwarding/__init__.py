"""Bringing telemetry to a receiver, from files or from the API of another tool."""
