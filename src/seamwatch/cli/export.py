from pathlib import Path

import click

from seamwatch.cli._options import DEFAULT_SERVER, PATHS, config_option, server_option

_format_option = click.option(
    "--format", "form", type=click.Choice(["jsonl", "csv"]), default="jsonl", show_default=True
)


@click.group()
def export() -> None:
    """Write sessions, inputs, regression cases or the audit log to standard output, redacted."""


@export.command()
@click.argument("incident")
@click.argument("paths", nargs=-1, type=PATHS)
@_format_option
@server_option
@config_option
def sessions(incident: str, paths: tuple[Path, ...], form: str, server: str | None, config: Path | None) -> None:
    """The sessions that an incident hit, from PATHS or a running server."""
    from seamwatch.cli import _exports
    from seamwatch.config.settings import load_settings

    found, samples = _exports.incident_from(incident, paths, server, load_settings(config).rules)
    _exports.write(_exports.affected_sessions(found, samples), _exports.AffectedSession, form)


@export.command()
@click.argument("agent")
@click.argument("paths", nargs=-1, type=PATHS)
@_format_option
@server_option
@config_option
def inputs(agent: str, paths: tuple[Path, ...], form: str, server: str | None, config: Path | None) -> None:
    """What an agent really received and answered, as an eval set, from PATHS or a running server's samples."""
    from seamwatch.cli import _exports
    from seamwatch.cli._sources import sampled
    from seamwatch.config.settings import load_settings

    report, samples = sampled(paths, server, load_settings(config).rules)
    _exports.write(_exports.agent_inputs(agent, samples, report.totals.sessions), _exports.AgentInput, form)


@export.command()
@server_option
def cases(server: str | None) -> None:
    """The incidents that were reviewed as real, for `gate --cases`."""
    from seamwatch.cli import _exports
    from seamwatch.model.regression import RegressionCase

    _exports.write(_exports.regression_cases(server or DEFAULT_SERVER), RegressionCase, "jsonl")


@export.command()
@_format_option
@server_option
def reviews(form: str, server: str | None) -> None:
    """The audit log of reviews, oldest first."""
    from seamwatch.cli import _exports

    _exports.write(_exports.audit_log(server or DEFAULT_SERVER), _exports.AuditEntry, form)
