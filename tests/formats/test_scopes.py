"""A store such as Phoenix keeps no instrumentation scope."""

import pytest
from msgspec import structs

from seamwatch.formats.scopes import likely_scope
from seamwatch.model.span import Span
from tests.support.captures import capture, names
from tests.support.span_trees import edges


@pytest.mark.parametrize("name", names("healthy"))
def test_a_capture_has_the_same_handoffs_with_its_scopes_guessed(name):
    items = capture(name)
    guessed = [structs.replace(item, scope=likely_scope(item)) if isinstance(item, Span) else item for item in items]
    assert edges(guessed) == edges(items)
