import asyncio

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support.exports import RUN, braintrust_row, langfuse_observation
from tests.support.receiver import running_receiver
from tests.support.vendors.braintrust import PROJECT_ID, BraintrustApi
from tests.support.vendors.langfuse import LangfuseApi


@pytest.fixture
async def pull(tmp_path):
    async with (
        LangfuseApi().running() as langfuse,
        BraintrustApi().running() as braintrust,
        running_receiver() as receiver,
    ):
        langfuse.observations = [langfuse_observation(step) for step in RUN]
        for step in RUN:
            braintrust.write(braintrust_row(step))
        usual = {"LANGFUSE_BASE_URL": langfuse.url, "LANGFUSE_PUBLIC_KEY": "pk", "LANGFUSE_SECRET_KEY": "sk"}
        usual |= {"BRAINTRUST_API_URL": braintrust.url, "BRAINTRUST_API_KEY": "bt\r"}
        flags = [
            "--once",
            "--since=36500d",
            f"--cursor={tmp_path / 'cursor'}",
            f"--endpoint=http://{receiver.bound.http}",
        ]

        async def pull(arguments, **environment):
            command = ["pull", *flags, *arguments.split()]
            return await asyncio.to_thread(CliRunner().invoke, main, command, env=usual | environment)

        yield pull


@pytest.mark.parametrize("arguments", ["langfuse", "braintrust --project depot", f"braintrust --project {PROJECT_ID}"])
async def test_a_second_pull_goes_on_from_the_first(pull, arguments):
    assert (await pull(arguments)).stdout.startswith("Sent 7 spans")
    assert (await pull(arguments)).stdout.startswith("Sent 0 spans")


@pytest.mark.parametrize(
    ("arguments", "environment", "words"),
    [
        ("langfuse", {"LANGFUSE_SECRET_KEY": None}, "set LANGFUSE_SECRET_KEY"),
        ("langfuse", {"LANGFUSE_SECRET_KEY": "“sk”"}, "typographic quote"),
        ("langfuse", {"LANGFUSE_SECRET_KEY": "wrong"}, "401"),
        ("langfuse --since 5", {}, "a duration with its unit"),
        ("braintrust", {}, "--project"),
        ("braintrust --project other", {}, "0 projects are named 'other'"),
    ],
)
async def test_a_mistake_is_named(pull, arguments, environment, words):
    result = await pull(arguments, **environment)
    assert result.exit_code == 2
    assert words in result.stderr
