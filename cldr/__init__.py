"""What generates the locale table."""
