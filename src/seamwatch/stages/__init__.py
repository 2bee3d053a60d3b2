"""The three deterministic state machines and their stored formats."""
