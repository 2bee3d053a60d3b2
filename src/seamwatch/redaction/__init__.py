"""Masking of everything that the trends stage keeps or shows."""

from seamwatch.redaction.records import redact_grading, redact_record, redact_session_id, redact_turn
from seamwatch.redaction.text import redact, sensitive_values

__all__ = ["redact", "redact_grading", "redact_record", "redact_session_id", "redact_turn", "sensitive_values"]
