"""All settings, from flags, the environment and a YAML file, in that order of precedence."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import PositiveInt, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from seamwatch.config.kafka import KafkaSettings
from seamwatch.config.receiver import ReceiverSettings
from seamwatch.config.rules import Rules
from seamwatch.config.security import AccessSettings, PrivacySettings, Tls
from seamwatch.config.types import Address, Duration, Section, written
from seamwatch.model.errors import UnusableInput


class EmbeddedSettings(Section):
    data_dir: Path = Path("seamwatch-data")
    """Where the log and everything learned are kept."""
    max_backlog_bytes: PositiveInt = 512 * 2**20
    """Logged and not yet processed. Past it, exporters are asked to retry."""
    checkpoint_every: Duration = written("2s")
    """How often state is saved. Metrics and the report show what was last saved."""


class WebSettings(Section):
    address: Address = written("127.0.0.1:9464")
    """Where metrics, health and the API are served."""
    tls: Tls = Tls()


class Settings(Rules):
    receiver: ReceiverSettings = ReceiverSettings()
    web: WebSettings = WebSettings()
    access: AccessSettings = AccessSettings()
    privacy: PrivacySettings = PrivacySettings()
    embedded: EmbeddedSettings = EmbeddedSettings()
    kafka: KafkaSettings = KafkaSettings()

    @property
    def rules(self) -> Rules:
        return Rules.model_construct(**{name: getattr(self, name) for name in Rules.model_fields})


class _Environment(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix="SEAMWATCH_", env_nested_delimiter="__")


def load_settings(file: Path | None = None, flags: dict[str, object] | None = None) -> Settings:
    """`flags` maps names such as `web.address` to values, with None for a flag that was not given."""
    values = _read(file) if file else {}
    try:
        _merge(values, EnvSettingsSource(_Environment)())
        for name, value in (flags or {}).items():
            section, key = name.split(".")
            _merge(values, {} if value is None else {section: {key: value}})
        return Settings.model_validate(values)
    except SettingsError as error:
        raise UnusableInput(f"bad settings in the environment: {error}") from error
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {_reason(fault['msg'])}" for fault in error.errors()]
        raise UnusableInput("\n  ".join([f"bad settings{f' (reading {file})' if file else ''}:", *faults])) from error


def _read(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            values = yaml.safe_load(stream) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UnusableInput(f"cannot read the settings in {file}: {error}") from error
    if not isinstance(values, dict):
        raise UnusableInput(f"{file} must hold sections such as `sessions:`, not a {type(values).__name__}")
    return {name: section for name, section in values.items() if section is not None}


def _merge(values: dict[str, Any], overrides: dict[str, Any]) -> None:
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(values.get(key), dict):
            _merge(values[key], value)
        else:
            values[key] = value


def _reason(message: str) -> str:
    return message.removeprefix("Value error, ").replace("Extra inputs are not permitted", "no such setting")
