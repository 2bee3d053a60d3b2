from pathlib import Path

import click

from seamwatch.cli.wiring.options import PATHS, config_option, format_option, server_options


@click.group()
def export() -> None:
    """Write sessions, inputs, regression cases or the audit log to standard output, redacted."""


@export.command()
@click.argument("incident")
@click.argument("paths", nargs=-1, type=PATHS)
@format_option("jsonl", "csv")
@server_options
@config_option
def sessions(incident: str, paths: tuple[Path, ...], form: str, server: str | None, config: Path | None) -> None:
    """The sessions that an incident hit, from PATHS or a running server."""
    from seamwatch.cli.output import exports
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import incident_from

    found, samples = incident_from(incident, paths, server, checked_settings(config).rules)
    exports.write(exports.affected_sessions(found, samples), exports.AffectedSession, form)


@export.command()
@click.argument("agent")
@click.argument("paths", nargs=-1, type=PATHS)
@format_option("jsonl", "csv")
@server_options
@config_option
def inputs(agent: str, paths: tuple[Path, ...], form: str, server: str | None, config: Path | None) -> None:
    """What an agent really received and answered, as an eval set, from PATHS or a running server."""
    from seamwatch.cli.output import exports
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.cli.wiring.sources import sampled

    report, samples = sampled(paths, server, checked_settings(config).rules)
    exports.write(exports.agent_inputs(agent, samples, report.totals.sessions), exports.AgentInput, form)


@export.command()
@server_options
def cases(server: str | None) -> None:
    """The incidents that were reviewed as real, for `gate --cases`."""
    from seamwatch.cli.output import exports
    from seamwatch.cli.wiring.client import fetch
    from seamwatch.model.regression import RegressionCase
    from seamwatch.model.review import PipelineReviews
    from seamwatch.model.verdict import Sample

    pipelines = fetch(server, "/api/reviews", list[PipelineReviews])
    rows = exports.regression_cases(pipelines, lambda wanted: fetch(server, "/api/samples", list[Sample], id=wanted))
    exports.write(rows, RegressionCase, "jsonl")


@export.command()
@format_option("jsonl", "csv")
@server_options
def reviews(form: str, server: str | None) -> None:
    """The audit log of reviews, oldest first."""
    from seamwatch.cli.output import exports
    from seamwatch.cli.wiring.client import fetch
    from seamwatch.model.review import PipelineReviews

    exports.write(exports.audit_log(fetch(server, "/api/reviews", list[PipelineReviews])), exports.AuditEntry, form)
