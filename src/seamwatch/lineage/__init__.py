"""A session's handoffs, and where each value came from and went."""
