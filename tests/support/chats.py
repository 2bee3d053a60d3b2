"""Shorthands around `seamwatch.testing`, for graders that learn from five sessions."""

from seamwatch.config.rules import Rules
from seamwatch.testing import grading


def model_calls(chat, agent):
    visits = {span.span_id for span in chat.spans if span.name == f"invoke_agent {agent}"}
    return [span for span in chat.spans if span.name == "chat model" and span.parent_id in visits]


def rules(enough=5, **sections):
    return Rules.model_validate({"learning": {"sessions": enough}, **sections})


def grade_spans(spans, with_rules=None):
    return grading.grade_spans(spans, with_rules or rules())


def grade_all(chats, with_rules=None):
    sessions = grade_spans([span for chat in chats for span in chat.spans], with_rules)
    return [sessions[chat.id] for chat in chats]


def grade(*chats, with_rules=None):
    """The last chat, with the others to learn from."""
    return grade_all(chats, with_rules)[-1]


def quotes(verdict):
    return verdict.evidence.expected.text, verdict.evidence.found.text
