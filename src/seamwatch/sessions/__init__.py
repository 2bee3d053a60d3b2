"""Assembling turns and sessions, finding handoffs, following facts."""
