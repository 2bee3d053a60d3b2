"""How to read spans that follow no known convention."""

from seamwatch.config.types import Section


class Mapping(Section):
    pass
