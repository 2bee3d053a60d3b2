"""The release gate: candidate traces against declared rules, a baseline and regression cases."""
