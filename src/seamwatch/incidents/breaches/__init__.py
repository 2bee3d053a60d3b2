"""The incidents of declared assertions, which open on a violation and need no baseline."""
