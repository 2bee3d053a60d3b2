"""One file per dimension."""
