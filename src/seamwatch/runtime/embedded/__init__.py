"""The default runtime: one process, one SQLite file."""
