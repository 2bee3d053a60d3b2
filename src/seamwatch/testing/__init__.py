"""The public API for a plugin's own tests. The built-in graders and dialects pass the same checks."""

from seamwatch.testing.chats import Chat
from seamwatch.testing.conformance import check_dialect, check_grader
from seamwatch.testing.grading import grade

__all__ = ["Chat", "check_dialect", "check_grader", "grade"]
