import subprocess
import sys

import pytest

from seamwatch.config.expressions import Bindings
from seamwatch.config.patterns import occurs
from seamwatch.config.schemas import first_breach


@pytest.mark.parametrize(
    ("expression", "payload", "outcome"),
    [
        ("payload.n > 0.8", {"n": 1}, True),
        ("payload.n > 1", {"n": 1}, False),
        ("payload.absent > 1", {"n": 1}, None),
        ("payload.word", {"word": "truthy"}, None),
        ("payload.word.contains('b')", {"word": "a\0b"}, True),
        ("payload.n == 1", {"n": 1, "huge": 10**30, "odd": "\ud800", 3: {4}}, True),
        ("payload.all(a, payload.all(b, a + b >= 0))", list(range(200)), None),
        ("has(payload.n)", None, None),
    ],
)
def test_an_expression_is_true_false_or_cannot_be_told(expression, payload, outcome):
    assert Bindings("handoff", {"payload": payload}).holds(expression) is outcome


def test_a_breach_names_the_path_and_the_keyword_but_no_value():
    schema = '{"properties": {"lines": {"items": {"required": ["sku"], "properties": {"sku": {"type": "string"}}}}}}'
    assert first_breach(schema, {"lines": [{"sku": "\ud800"}]}) is None
    assert first_breach(schema, {"lines": [{}]}) == ("lines.sku", "required")
    assert first_breach(schema, {"lines": [{"sku": 7}]}) == ("lines.sku", "type")
    assert first_breach("not a schema", {}) is None


def test_a_pattern_that_would_backtrack_for_ever_is_harmless():
    assert not occurs("^(a+)+$", "a" * 5_000 + "\ud800")


@pytest.mark.parametrize(("module", "engines"), [("config.settings", set()), ("graders.registry", {"jsonschema_rs"})])
def test_a_large_engine_is_imported_only_where_it_is_needed_without_any_rule(module, engines):
    """The graders hold each tool call to the tool's own schema."""
    program = f"import sys, seamwatch.{module}; from seamwatch.config import settings as s; s.load_settings()"
    done = subprocess.run([sys.executable, "-c", f"{program}; print(*sys.modules)"], capture_output=True, check=True)
    assert {"cel_expr_python", "jsonschema_rs"}.intersection(done.stdout.decode().split()) == engines
