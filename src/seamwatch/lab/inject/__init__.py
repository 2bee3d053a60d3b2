"""Fault injection: which faults the checks catch, and how far a fault spreads."""
