"""Microsoft Agent Framework follows GenAI, and links each executor to the message that woke it."""

from typing import ClassVar

from seamwatch.dialects.dialect import Dialect, Gap


class AgentFramework(Dialect):
    name = "Microsoft Agent Framework"
    scopes = ("agent_framework",)
    switches: ClassVar = {
        Gap.CONTENT: "call `enable_instrumentation(enable_sensitive_data=True)`",
        Gap.AGENT_NAMES: "pass `name=` to each agent",
    }
