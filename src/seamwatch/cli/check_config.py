from pathlib import Path

import click

from seamwatch.cli.wiring.options import FILE


@click.command("check-config")
@click.argument("file", required=False, type=FILE)
@click.option("--schema", is_flag=True, help="Print the settings' JSON Schema instead, for an editor.")
def check_config(file: Path | None, schema: bool) -> None:
    """Check a settings file, with any SEAMWATCH_ variables, as serve would read it."""
    from seamwatch.cli.output.terminal import say
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.config.settings import json_schema
    from seamwatch.primitives.phrases import many

    if schema == bool(file):
        raise click.UsageError("give either a FILE or --schema")
    if schema:
        click.echo(json_schema(), nl=False)
        return
    settings = checked_settings(file)
    edges = sum(len(contract.edges) for contract in settings.contracts)
    held = [many(edges, "declared edge"), many(len(settings.assertions), "assertion")]
    held += [many(len(settings.scores), "score rule"), f"the judge {'on' if settings.judge.endpoint else 'off'}"]
    say(f"{file} is ", ("valid", "green"), f": {', '.join(held)}.")
