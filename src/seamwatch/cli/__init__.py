"""One file per command. A command imports what it needs when it runs, so that `--help` stays quick."""

import gc
import importlib
import io
import pkgutil
import sys

import click

from seamwatch.primitives.errors import UnusableInput


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Each file of this folder holds the command of its own name, with `-` for `_`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__) if not module.ispkg)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        command.short_help = (command.help or "").partition("\n")[0]  # or the list of commands cuts it short
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UnusableInput as error:
            raise _Refusal(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="seamwatch")
def main() -> None:
    """Watch the handoffs between LLM agents, and name the change that broke one."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a locale's own, as in a redirect on Windows, may have no `→`
    # Spans make objects by the million and few cycles, so the collector's default pace mostly rescans live state.
    gc.set_threshold(50_000, 10, 10)
