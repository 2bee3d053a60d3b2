"""What `seamwatch impact` cannot tell from a diff's text."""

from pydantic import Field

from seamwatch.config.patterns import Name, Names
from seamwatch.config.types import Section


class ImpactSettings(Section):
    paths: dict[Name, Names] = Field(default={})
    """By pattern of a file's path, the agents that it belongs to. The first that fits holds, and `[]` means none."""
