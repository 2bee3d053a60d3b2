"""Scripted traffic: the invoice desk of the demo, and the one bad session of the canary."""
