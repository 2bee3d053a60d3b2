"""All settings, from flags, the environment and a YAML file, in that order of precedence."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from seamwatch.config.document import Document, Location
from seamwatch.config.faults import describe
from seamwatch.config.kafka import KafkaSettings
from seamwatch.config.patterns import Name, Names
from seamwatch.config.receiver import ReceiverSettings
from seamwatch.config.rules import Rules
from seamwatch.config.security import AccessSettings, PrivacySettings, Tls
from seamwatch.config.types import Address, BaseUrl, Duration, Section, written
from seamwatch.primitives.errors import UnusableInput
from seamwatch.primitives.phrases import printable

_PREFIX = "SEAMWATCH_"


class EmbeddedSettings(Section):
    data_dir: Path = Path("seamwatch-data")
    """Where the log and everything learned are kept."""
    max_backlog_bytes: PositiveInt = 512 * 2**20
    """Spans that are logged and not yet processed, without Kafka. Exporters are asked to retry."""
    checkpoint_every: Duration = written("2s")
    """How often state is saved. Metrics and the report show what was last saved."""


def _check_trace_url(template: str) -> str:
    if template and not template.startswith(("http://", "https://")):
        raise ValueError("it must start with http:// or https://")
    if template and "{trace_id}" not in template:
        raise ValueError("it needs {trace_id} where the trace's id goes")
    return template


class WebSettings(Section):
    address: Address = written("127.0.0.1:9464")
    """Where the pages, metrics, health and the API are served."""
    trace_url: Annotated[str, AfterValidator(_check_trace_url)] = ""
    """A link to a trace in your own viewer, with `{trace_id}` and perhaps `{span_id}`. See [pages](pages.md)."""
    public_url: BaseUrl = ""
    """Where a browser reaches that port, such as `https://seamwatch.example.com`. Alerts link to it."""
    tls: Tls = Tls()


class ImpactSettings(Section):
    paths: dict[Name, Names] = Field(default={})
    """By pattern of a file's path, the agents that it belongs to. The first that fits holds, and `[]` means none."""


class MemorySettings(Section):
    limit_bytes: PositiveInt | None = None
    """What the process may use. Without it, its container's limit, and at most 2 GiB. See [sizing](performance.md)."""


class Settings(Rules):
    memory: MemorySettings = MemorySettings()
    receiver: ReceiverSettings = ReceiverSettings()
    web: WebSettings = WebSettings()
    access: AccessSettings = AccessSettings()
    privacy: PrivacySettings = PrivacySettings()
    embedded: EmbeddedSettings = EmbeddedSettings()
    kafka: KafkaSettings = KafkaSettings()
    impact: ImpactSettings = ImpactSettings()

    @property
    def rules(self) -> Rules:
        return Rules.model_construct(**{name: getattr(self, name) for name in Rules.model_fields})


class _Environment(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__")


class Sources(NamedTuple):
    """The arguments of `load_settings`, for loading them again."""

    file: Path | None = None
    flags: dict[str, object] | None = None


def load_settings(file: Path | None = None, flags: dict[str, object] | None = None) -> Settings:
    """`flags` maps names such as `web.address` to values, with None for a flag that was not given."""
    document = Document(file) if file else None
    values, from_environment = document.values if document else {}, _environment()
    given = {name: value for name, value in (flags or {}).items() if value is not None}
    _merge(values, from_environment)
    for name, value in given.items():
        section, key = name.split(".")
        _merge(values, {section: {key: value}})

    def source(location: Location) -> str:
        if ".".join(map(str, location[:2])) in given:
            return "the command line"
        return _variable(location) or (document.place(location) if document else "the environment")

    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = [*(document.odd_spaces() if document else ()), *describe(error, Settings, source)]
        # Without its cause, whose text quotes the values.
        raise UnusableInput("\n  ".join(["bad settings:", *map(printable, faults)])) from None


def json_schema() -> str:
    """From this an editor completes and checks a settings file."""
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "seamwatch settings"}
    return json.dumps(head | Settings.model_json_schema() | head, indent=2, ensure_ascii=False) + "\n"


def _environment() -> dict[str, Any]:
    """Only a variable with `__` is surely meant for us: Kubernetes sets the likes of SEAMWATCH_PORT by itself."""
    try:
        values = EnvSettingsSource(_Environment)()
    except SettingsError as error:
        raise UnusableInput(f"bad settings in the environment, where a list or a map is JSON: {error}") from None
    for name in os.environ:
        section, nests, _ = name.upper().removeprefix(_PREFIX).partition("__")
        if name.upper().startswith(_PREFIX) and nests and section.lower() not in Settings.model_fields:
            values.setdefault(section.lower(), {})
    return values


def _variable(location: Location) -> str | None:
    """The environment variable that set a key, or what is around or within it."""
    wanted = f"{_PREFIX}{'__'.join(map(str, location))}__".upper()
    names = {f"{name.upper()}__": name for name in sorted(os.environ) if name.upper().startswith(_PREFIX)}
    return next((name for key, name in names.items() if wanted.startswith(key) or key.startswith(wanted)), None)


def _merge(values: dict[str, Any], overrides: dict[str, Any]) -> None:
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            _merge(values[key], value)
        else:
            values[key] = value
