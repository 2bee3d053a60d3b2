"""Agno follows OpenInference."""

from typing import ClassVar

from seamwatch.dialects.dialect import Dialect, Gap


class Agno(Dialect):
    name = "Agno"
    keys = ("agno.agent", "agno.team")
    scopes = ("openinference.instrumentation.agno",)
    switches: ClassVar = {
        Gap.SESSION: "pass `session_id=` to `run`",
        Gap.AGENT_NAMES: "pass `name=` to each `Agent`",
    }
