"""What the three stages share."""
