"""What edges should carry and sessions should do, learned or declared."""
