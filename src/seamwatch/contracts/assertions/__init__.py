"""Checking a session's steps against each kind of assertion, one turn at a time."""
