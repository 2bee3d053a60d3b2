"""The graders and the detectors, with no configuration, on scripted workflows whose agents write prose.

    python -m benchmarks.workflows sessions|changes|small|show [NAME...]

A NAME is a script, or `developed` or `unseen` for a whole folder. The default is both folders, each with its own total.
"""

import argparse
import gc
from pathlib import Path
from types import ModuleType

from benchmarks.workflows import changes, scripts, sessions, show

COMMANDS = {
    "sessions": "planted faults found, and sound sessions flagged",
    "changes": "one right incident for each harmful change, and none for a harmless one",
    "small": "the same for a small team: 144 sessions a day, and only 100 before the change",
    "show": "print sessions to read, or write their spans",
}
TEAMS = {"changes": changes.BUSY, "small": changes.SMALL}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.workflows", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.set_defaults(fault=None, change=None)
    subparsers = parser.add_subparsers(dest="command", required=True)
    commands = {name: subparsers.add_parser(name, help=about) for name, about in COMMANDS.items()}
    for command in commands.values():
        command.add_argument("names", nargs="*", metavar="NAME", help=", ".join(scripts.names()))
        command.add_argument("--seed", type=int, default=1)
    for name in TEAMS:
        commands[name].add_argument("--change", help="score only this change")
    commands["show"].add_argument("--fault", help="plant this fault")
    commands["show"].add_argument("--change", help="put this change in force")
    commands["show"].add_argument("--count", type=int, default=1, help="sessions of each script")
    commands["show"].add_argument("--out", type=Path, help="write the spans to this file, as OTLP/JSON lines")
    return parser


def _chosen(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> dict[str, list[ModuleType]]:
    if unknown := [name for name in arguments.names if name not in scripts.names()]:
        parser.error(f"there is no script or folder {unknown[0]!r}; choose from {', '.join(scripts.names())}")
    folders = scripts.load(arguments.names or list(scripts.FOLDERS))
    if not folders:
        parser.error(f"there is no script in {', '.join(arguments.names)}")
    for flow in (flow for flows in folders.values() for flow in flows):
        for what, known in (("fault", flow.FAULTS), ("change", flow.CHANGES)):
            if (name := getattr(arguments, what)) and name not in known:
                parser.error(f"{scripts.name_of(flow)} has no {what} {name!r}; it has {', '.join(known)}")
    return folders


def _show(parser: argparse.ArgumentParser, flows: list[ModuleType], arguments: argparse.Namespace) -> None:
    played = show.play(flows, arguments.count, arguments.seed, arguments.fault, arguments.change)
    if not arguments.out:
        show.print_transcripts(played)
        return
    try:
        show.write_spans(played, arguments.out)
    except OSError as error:
        parser.error(f"cannot write {arguments.out}: {error.strerror}")


def _score(flows: list[ModuleType], arguments: argparse.Namespace) -> str:
    if arguments.command == "sessions":
        return sessions.score(flows, arguments.seed)
    return changes.score(flows, TEAMS[arguments.command], arguments.seed, arguments.change)


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    folders = _chosen(parser, arguments)
    gc.set_threshold(50_000, 10, 10)
    if arguments.command == "show":
        _show(parser, [flow for flows in folders.values() for flow in flows], arguments)
        return
    totals = [f"{folder} ({len(flows)}): {_score(flows, arguments)}" for folder, flows in folders.items()]
    print("", *totals, sep="\n")


if __name__ == "__main__":
    main()
