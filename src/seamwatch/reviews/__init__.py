"""People's answers on incidents and verdicts, and what those answers change."""
