"""The real server and a real exporter in one process."""

import asyncio
import logging
import tempfile

import click
from msgspec import structs

from seamwatch.cli.output.summary import show_report
from seamwatch.cli.output.terminal import say
from seamwatch.cli.wiring.server import Server, running, stop_signal, until_stopped
from seamwatch.cli.wiring.settings import checked_settings
from seamwatch.lab.scripted import agents, demo

_PATIENCE = 120
_QUICK = {"sessions.turn_grace": "1s", "sessions.idle": "1s", "embedded.checkpoint_every": "500ms"}
_ANY_PORTS = dict.fromkeys(("receiver.grpc", "receiver.http", "web.address"), "127.0.0.1:0")


async def run_demo(depth: int, seed: int, keep_running: bool) -> None:
    logging.getLogger("seamwatch").setLevel(logging.ERROR)
    stop = stop_signal()
    with tempfile.TemporaryDirectory(prefix="seamwatch-demo-") as folder:
        flags = {"embedded.data_dir": folder, "kafka.brokers": "", **_QUICK, **({} if keep_running else _ANY_PORTS)}
        settings = checked_settings(None, dict(flags))
        async with running(settings) as server:
            traffic = demo.Traffic(f"http://{server.http}", seed, depth)
            say(f"Sending an hour of scripted traffic over OTLP: {' → '.join(agents.names(depth))}.")
            say(f"Four things change in it. One, a prompt edit at minute {demo.EDIT_MINUTE}, does harm.")
            say()
            site = settings.web.public_url or f"http://{server.web}"
            story = asyncio.create_task(_tell(server, traffic, keep_running, site))
            story.add_done_callback(lambda _: stop.set())
            try:
                await until_stopped(server.runtime, stop)
            finally:
                await asyncio.to_thread(traffic.close)
            if not story.cancel():
                story.result()


async def _tell(server: Server, traffic: demo.Traffic, keep_running: bool, site: str) -> None:
    await asyncio.to_thread(traffic.send_last_hour)
    for _ in range(_PATIENCE * 4):
        if (report := server.runtime.published.report()).totals.sessions >= demo.SESSIONS:
            break
        await asyncio.sleep(0.25)
    else:
        raise click.ClickException(f"only {report.totals.sessions} of {demo.SESSIONS} sessions were graded")
    if keep_running:
        show_report(report)
        for incident in report.incidents:
            click.echo(f"The incident's page: {site}/incidents/{incident.id}")
        click.echo(f"{server.banner()}\nA session is sent every second. Ctrl-C stops it.")
        await asyncio.to_thread(traffic.keep_sending)
    else:
        # The examples end with this server.
        show_report(structs.replace(report, incidents=[structs.replace(i, examples=[]) for i in report.incidents]))
        say("With --keep-running it stays up, for its pages, Prometheus and `seamwatch explain`.")
