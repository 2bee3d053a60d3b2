"""Opening, revising and resolving incidents. Start at `monitor`."""
