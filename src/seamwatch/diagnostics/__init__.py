"""What `doctor`, `explain` and `draft` work out from kept sessions."""
