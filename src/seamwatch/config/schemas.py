"""JSON Schemas, from the config or from a tool's definition."""

from functools import lru_cache
from typing import Any, NamedTuple

import jsonschema_rs

from seamwatch.config.expressions import cleaned


class SchemaBreach(NamedTuple):
    path: str
    """Dotted, without list positions. For a missing property, its own path."""
    keyword: str
    """The part of the schema that was broken, such as `required` or `type`."""


def check_schema(schema: str) -> None:
    """Raises ValueError unless the text is a usable JSON Schema."""
    if isinstance(compiled := _compiled(schema), str):
        raise ValueError(f"not a usable JSON Schema: {compiled}")


def first_breach(schema: str, instance: Any) -> SchemaBreach | None:
    """`schema` is JSON text. One that is itself unusable is never breached."""
    if isinstance(compiled := _compiled(schema), str):
        return None
    try:
        if compiled.is_valid(instance):
            return None
    except ValueError:
        pass  # something that the engine refuses, and cleaning costs ten times as much as validating
    if compiled.is_valid(instance := cleaned(instance)):
        return None
    error = next(compiled.iter_errors(instance))
    keyword = str(error.schema_path[-1]) if error.schema_path else "false"
    path = [*error.instance_path, error.kind.property] if keyword == "required" else error.instance_path
    return SchemaBreach(".".join(part for part in path if isinstance(part, str)), keyword)


@lru_cache(maxsize=512)
def _compiled(schema: str) -> Any:
    """A validator that follows no outside `$ref` and never backtracks, or else why there is none."""
    try:
        return jsonschema_rs.validator_for(schema, offline=True, pattern_options=jsonschema_rs.RegexOptions())
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return str(error).partition("\n")[0]
