"""The second stage: turns, by session, to evidence."""
