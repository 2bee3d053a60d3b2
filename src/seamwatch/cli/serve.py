from pathlib import Path

import click

from seamwatch.cli.wiring.options import config_option
from seamwatch.primitives.errors import Unavailable, UnusableInput


@click.command()
@config_option
@click.option("--data-dir", metavar="DIR", help="Where state is kept.  [default: seamwatch-data]")
@click.option("--kafka", metavar="HOST:PORT", help="Keep spans and state in Kafka instead. Commas separate brokers.")
@click.option("--role", type=click.Choice(["all", "receiver", "worker"]), help="With --kafka.  [default: all]")
@click.option("--otlp-grpc", metavar="HOST:PORT", help="[default: 127.0.0.1:4317]")
@click.option("--otlp-http", metavar="HOST:PORT", help="[default: 127.0.0.1:4318]")
@click.option("--web", metavar="HOST:PORT", help="Metrics, health and the API.  [default: 127.0.0.1:9464]")
def serve(config: Path | None, **flags: str | None) -> None:
    """Take OTLP traffic, grade its handoffs and export incidents."""
    import asyncio
    import gc

    from seamwatch.archive import database
    from seamwatch.cli.wiring.outputs import refuse_overwrites
    from seamwatch.cli.wiring.server import log_to_stderr, running, stop_signal, until_stopped
    from seamwatch.cli.wiring.settings import checked_settings
    from seamwatch.config.settings import Sources
    from seamwatch.runtime.embedded import poison, store

    sources = Sources(
        config,
        {
            "embedded.data_dir": flags["data_dir"],
            "kafka.brokers": flags["kafka"],
            "kafka.role": flags["role"],
            "receiver.grpc": flags["otlp_grpc"],
            "receiver.http": flags["otlp_http"],
            "web.address": flags["web"],
        },
    )
    settings = checked_settings(*sources)
    if not settings.kafka.brokers:
        databases = store.FILE_NAME, database.FILE_NAME
        names = [poison.FILE_NAME, *(file + ending for file in databases for ending in ("", "-wal", "-shm"))]
        sections = (settings.access, settings.privacy, settings.receiver.tls, settings.web.tls)
        read = [value for section in sections for _, value in section if isinstance(value, Path)]
        refuse_overwrites({"--data-dir": [settings.embedded.data_dir / name for name in names]}, [config, *read])

    async def run() -> None:
        stop = stop_signal()
        async with running(settings, sources) as server:
            gc.freeze()  # or the collector scans every imported module again and again
            click.echo(server.banner())
            await until_stopped(server.runtime, stop)

    if settings.kafka.role == "receiver":
        gc.set_threshold(700)  # Python's own pace: with no stages it costs little, and closed connections go sooner
    log_to_stderr()
    try:
        asyncio.run(run())
    except Unavailable as error:
        raise UnusableInput(str(error)) from error
