"""Loading the settings, with the checks that need to know which graders are installed."""

from pathlib import Path

from seamwatch.config.settings import Settings, load_settings


def checked_settings(file: Path | None = None, flags: dict[str, object] | None = None) -> Settings:
    settings = load_settings(file, flags)
    # A receiver grades nothing, and starts sooner without the graders.
    if settings.kafka.role != "receiver":
        from seamwatch.dialects.registry import dialects
        from seamwatch.graders.registry import check_settings

        dialects()
        check_settings(settings.rules)
    return settings
