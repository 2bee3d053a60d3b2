import asyncio

import aiohttp
import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from seamwatch.cli.wiring.server import running
from seamwatch.config.settings import load_settings
from seamwatch.testing import Chat
from tests.support.captures import capture, unpack
from tests.support.span_trees import agent, chat, in_trace, said, step
from tests.support.telemetry import protobuf


def run(*arguments):
    result = CliRunner().invoke(main, ["doctor", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def doctor(tmp_path):
    def doctor(spans):
        (path := tmp_path / "spans.pb").write_bytes(protobuf(*spans))
        return run(path)

    return doctor


def of_session(session, number, spans):
    spans[0].attributes["session.id"] = session
    return in_trace(number, spans)


def test_it_shows_agents_edges_and_blind_spots_on_one_screen(tmp_path):
    output = run(unpack("adk_workflow-builtin/healthy", tmp_path))
    for words in (
        "OpenTelemetry GenAI, Google ADK",
        "intake → eligibility, eligibility → scoring",
        "the receiver's input in 2 of 2 handoffs",
        "intake → eligibility: content is checked in 1 of 1 handoff (100%)",
        "still learning: a missing value can fail after 29 more handoffs",
        "only a declared one could require applicant (to eligibility)",
        "can name prompt, model, tool, parameters; cannot name deploy",
        "no sign of cut sessions",
    ):
        assert words in output
    assert output.count("Gap ") == 1
    assert len(output.splitlines()) <= 24


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        ("pydantic-ai-builtin/no_content", "include_content=True"),
        ("maf_handoff-builtin/no_content", "enable_sensitive_data=True"),
        ("langgraph-traceloop/no_content", "TRACELOOP_TRACE_CONTENT=true"),
        ("langgraph-openinference/no_content", "OPENINFERENCE_HIDE_"),
        ("langgraph-openinference/long_history", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
        ("autogen-builtin/healthy", "opentelemetry-instrumentation-openai-v2"),
        ("openai-agents-otel/healthy", "openinference-instrumentation-openai-agents"),
        ("llamaindex-openinference/no_content", "leave inputs visible"),
    ],
)
def test_each_gap_comes_with_its_frameworks_own_switch(tmp_path, name, switch):
    assert switch in run(unpack(name, tmp_path))


def test_complete_traces_have_no_gaps(doctor):
    recorded = {"gen_ai.system_instructions": "Be brief.", "gen_ai.response.model": "m-1"}
    spans = of_session("s", 1, agent("a", 0, 1, chat(0, 1, attributes=recorded)))
    for span in spans:
        span.resource["service.version"] = "3"
    assert "No gaps in the traces." in doctor(spans)


def test_it_says_on_which_edge_nothing_useful_is_checked(doctor):
    chats = [Chat() for _ in range(40)]
    for number, chat_ in enumerate(chats):
        front = chat_.user("Where is my order?").call("find", {}, {"order": f"A-{1000 + number}"})
        front.pass_to("depot", f"Track A-{1000 + number}.").say("Done.")
        other = chat_.user("Write me a poem.", "muse")
        other.ask("poet", "Something sad, please.").say("Rain falls.")
    output = doctor([span for chat_ in chats for span in chat_.spans])
    assert "front → depot: content is checked in 40 of 40 handoffs (100%)" in output
    assert "by `find.order` 100%" in output
    assert "muse → poet: nothing useful is checked in 40 handoffs" in output


def test_a_gap_names_the_agents_that_have_it(doctor):
    silent = step("chat", 1, 2, attributes={"gen_ai.operation.name": "chat"})
    assert "Messages are not recorded for b," in doctor(step("run", 0, 2, agent("a", 0, 1), agent("b", 1, 2, silent)))


def test_a_session_that_lost_its_first_trace_shows_sampling(doctor):
    whole = of_session("s1", 1, agent("a", 0, 1)) + of_session("s1", 2, agent("b", 1, 2))
    assert "no sign of cut sessions" in doctor(whole)
    assert "Whole traces are missing in 1 of 2 sessions" in doctor(whole + of_session("s2", 3, agent("b", 1, 2)))


def test_a_chat_that_lost_a_turn_shows_sampling(doctor):
    def turn(number):
        history = [said(role, f"{role} {n}") for n in range(1, number + 1) for role in ("user", "assistant")]
        return of_session("s", number, agent("a", number, number + 1, chat(number, number + 1, sent=history[:-1])))

    assert "no sign of cut sessions" in doctor(turn(1) + turn(2) + turn(3))
    assert "parentbased_always_on" in doctor(turn(1) + turn(3))


def test_a_missing_parent_shows_loss(doctor):
    assert "Spans are missing" in doctor(step("run", 0, 2, agent("a", 0, 1), agent("b", 1, 2))[1:])


def test_spans_without_agents_get_the_way_to_mark_them(doctor):
    output = doctor(step("GET /", 0, 1))
    assert "No agent or model call was recognised in 1 trace" in output
    assert "seamwatch.agent" in output


def test_a_name_from_a_span_stays_text(doctor):
    output = doctor(agent("[red]a{0}\x1b[2J", 0, 1))
    assert "[red]a{0}" in output
    assert "\x1b" not in output


async def test_it_examines_a_running_server(tmp_path):
    anywhere = "127.0.0.1:0"
    flags = {"web.address": anywhere, "receiver.grpc": anywhere, "receiver.http": anywhere}
    flags |= {"embedded.data_dir": tmp_path, "embedded.checkpoint_every": "50ms"}
    flags |= {"sessions.turn_grace": "100ms", "sessions.idle": "100ms"}
    async with running(load_settings(flags=flags)) as server, aiohttp.ClientSession() as client:
        assert "No span has arrived" in await asyncio.to_thread(run, "--server", server.web)
        body, headers = protobuf(*capture("pydantic-ai-builtin/no_content")), {"Content-Type": "application/x-protobuf"}
        await client.post(f"http://{server.http}/v1/traces", data=body, headers=headers, raise_for_status=True)
        async with asyncio.timeout(60):
            while not server.runtime.published.report().totals.sessions:
                await asyncio.sleep(0.1)
        output = await asyncio.to_thread(run, "--server", server.web)
    assert "include_content=True" in output
    assert "intake → policy, policy → payout" in output
