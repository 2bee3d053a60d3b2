"""What a diff touches: agents, handoffs, checks and needed fields."""
