import click

from seamwatch.cli.wiring.options import seed_option


@click.command()
@click.option("--depth", type=click.IntRange(2, 7), default=3, show_default=True, help="How many agents are chained.")
@seed_option
@click.option("--keep-running", is_flag=True, help="Stay up on the usual ports and go on sending, until Ctrl-C.")
def demo(depth: int, seed: int, keep_running: bool) -> None:
    """Watch seamwatch find a bad prompt edit in an hour of scripted traffic."""
    import asyncio

    from seamwatch.cli.wiring.demo import run_demo

    asyncio.run(run_demo(depth, seed, keep_running))
