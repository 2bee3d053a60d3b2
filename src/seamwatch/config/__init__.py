"""Settings and declared rules, validated at load."""
