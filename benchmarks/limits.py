"""Goes well past each limit of docs/limits.md, through the real command or server. Linux only.

    python -m benchmarks.limits [TRIAL...]

Each trial has a process of its own, under a cap on memory and CPU time. Sound sessions of another pipeline come
before and after the excess, and must get the verdicts that they get alone. Only the last two trials hold a
fault, so any other failed verdict is a false alarm. The exit status is 1 if a cap was met, a sound session suffered,
or a trace was set aside. A limit that would take minutes to reach is lowered, and the row says so.
"""

import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from random import Random
from urllib.error import HTTPError
from urllib.request import Request

from msgspec import structs

from seamwatch.model.span import SECOND
from seamwatch.testing.chats import START, Chat, ChatAgent
from tests.support import traffic
from tests.support.server import HTTP, Server
from tests.support.services import until
from tests.support.telemetry import as_json, protobuf, record, span

MEMORY_CAP, CPU_CAP = 1_500 * 2**20, 60
MIB = 2**20
SOUND_SESSIONS = 20

TRIALS = {}


def trial(what, *, run=None, **settings):
    """A trial gives chats, spans or a file's bytes to `analyze`. With `run=serve`, it is handed a server."""

    def register(excess):
        TRIALS[excess.__name__] = (what, run or analyze, excess, settings)
        return excess

    return register


def analyze(excess, settings, folder):
    given, files = list(excess()), folder / "traces"
    files.mkdir()
    spans = [span for item in given if not isinstance(item, bytes) for span in getattr(item, "spans", [item])]
    documents = [item for item in given if isinstance(item, bytes)]
    for number, content in enumerate([*traffic.bodies(sound()), *traffic.bodies(spans, 50), *documents]):
        (files / f"{number:05}").write_bytes(content)
    command = [sys.executable, "-m", "seamwatch", "analyze", files, "--format=json", *config(settings, folder)]
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        meter = Meter(subprocess.Popen(command, stdout=out, stderr=err))
        while meter.read().process.poll() is None:
            time.sleep(0.02)
    said = [line.replace(f"{files}/", "")[:160] for line in (folder / "err").read_text().splitlines()[-1:]]
    return meter, said, json.loads((folder / "out").read_text() or "null")


def serve(excess, settings, folder):
    server = Server(folder / "data", *config(settings, folder))
    server.stdout = subprocess.DEVNULL
    with server:
        meter, (before, *after) = Meter(server.process), traffic.bodies(sound())
        server.send(before)
        answers = Counter(excess(server))
        for body in after:
            server.send(body)
        until(lambda: sound_sessions(server.report()) == SOUND_SESSIONS, "the sound sessions")
        report = server.report()
        return meter.read(), [f"{count} × {answer}" for answer, count in sorted(answers.items())], report


def sound_sessions(report):
    return sum(pipeline["sessions"] for pipeline in report["pipelines"] if pipeline["name"] == traffic.PIPELINE)


def config(settings, folder):
    (folder / "settings.yaml").write_text(json.dumps(settings))
    return ["--config", str(folder / "settings.yaml")]


class Meter:
    """Caps a process, and reads what it has used. `wait4` would count the memory of the parent that it forked from."""

    def __init__(self, process):
        self.process, self.seconds, self.mebibytes = process, 0, 0
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_CAP, CPU_CAP))

    def read(self):
        about = Path(f"/proc/{self.process.pid}")
        ticks = (about / "stat").read_text().rpartition(")")[2].split()[11:13]
        self.seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        if peak := (about / "status").read_text().partition("VmHWM:")[2]:
            self.mebibytes = int(peak.split()[0]) // 1024
        return self


@cache
def sound():
    half = [traffic.HEALTHY] * (SOUND_SESSIONS // 2)
    return traffic.spans(half) + traffic.spans(half, seed=2, start=START + 10**7 * SECOND)


@cache
def verdicts_alone():
    return sum(tally.count for tally in traffic.analyze(sound()).pipelines[0].verdicts)


def outcome(report):
    """What the report shows, and whether that is acceptable."""
    if not report:
        return ["no report"], False
    tallies = [(p["name"] == traffic.PIPELINE, tally) for p in report["pipelines"] for tally in p["verdicts"]]
    is_unharmed = sum(tally["count"] for is_sound, tally in tallies if is_sound) == verdicts_alone()
    verdicts = Counter()
    for is_sound, tally in tallies:
        verdicts[tally["outcome"]] += 0 if is_sound else tally["count"]
    events = {name: report["events"].get(name) for name in ("overflowed", "set_aside")}
    shown = [f"{name} {count:,}" for name, count in (report["limit_hits"] | events | verdicts).items() if count]
    return shown + ([] if is_unharmed else ["SOUND SESSIONS SUFFERED"]), is_unharmed and not events["set_aside"]


def word(number):
    """A distinct name without digits, which would be taken for an instance's id."""
    return "".join(Random(number).choices("bcdfghklmnprstvz", k=10))


def prose(characters):
    dice = Random(0)
    return " ".join(f"{word(n % 999)} costs {dice.randrange(10**5)}.25 EUR." for n in range(characters // 30))


def handoff(result=None, *, sender="front", receiver="back", prompt=None, note="Refund order A-1234."):
    """An agent looks something up, and passes it on."""
    chat = Chat({sender: prompt})
    agent = chat.user("Please refund order A-1234.", sender).call("lookup", {"order": "A-1234"}, result or {"n": 1})
    agent.pass_to(receiver, note).say("Noted.")
    return chat


def lone_spans(count, *, rootless, size=0):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "front", "input.value": "x" * size}
    parent = "f" * 16 if rootless else ""
    return (span(trace_id=f"{n + 1:032x}", parent_id=parent, attributes=attributes) for n in range(count))


def post(address, route, body, **headers):
    request = Request(f"http://{address}{route}", body, {"Content-Type": "application/x-protobuf"} | headers)
    try:
        return str(HTTP.open(request, timeout=120).status)
    except HTTPError as refusal:
        return str(refusal.code)
    except OSError:
        return "closed while sending"


def post_traces(server, body, **headers):
    return post(server.http, "/v1/traces", body, **headers)


def post_json(server, route, value):
    return post(server.web, route, json.dumps(value).encode(), **{"Content-Type": "application/json"})


@trial("nothing but the sound sessions")
def none():
    return []


@trial("a request of 256 MiB, and one that inflates to 1 GiB", run=serve)
def request_size(server):
    yield post_traces(server, protobuf(span(attributes={"text": "x" * 256 * MIB})))
    yield post_traces(server, gzip.compress(bytes(16 * MIB)) * 64, **{"Content-Encoding": "gzip"})


@trial("16 requests of 40 MiB at once", run=serve)
def pending_requests(server):
    body = protobuf(span(attributes={"text": "x" * 40 * MIB}))
    with ThreadPoolExecutor(16) as senders:
        return list(senders.map(lambda _: post_traces(server, body), range(16)))


@trial("40 requests of 4 MiB at once", run=serve, embedded={"max_backlog_bytes": 8 * MIB})
def backlog(server):
    body = protobuf(*(span(n, attributes={"text": "x" * 2_000}) for n in range(2_000)))
    with ThreadPoolExecutor(8) as senders:
        return list(senders.map(lambda _: post_traces(server, body), range(40)))


@trial("20 MiB of scores in one request", run=serve)
def api_body(server):
    scores = [{"name": "helpful", "passed": True, "session_id": "s" * 200}] * 80_000
    yield post_json(server, "/api/scores", scores)


@trial("JSON requests with an attribute nested 200 and 100,000 deep", run=serve)
def attribute_nesting(server):
    request = json.dumps(as_json(span(attributes={"deep": "here"})))
    for depth in (200, 100_000):
        nested = '{"arrayValue": {"values": [' * depth + "{}" + "]}}" * depth
        body = request.replace('{"stringValue": "here"}', nested).encode()
        yield post_traces(server, body, **{"Content-Type": "application/json"})


@trial("a file with one span of 600 MiB")
def file_piece():
    head, tail = json.dumps(as_json(span(attributes={"text": "here"}))).encode().split(b"here")
    yield gzip.compress(head) + gzip.compress(b"x" * 10 * MIB) * 60 + gzip.compress(tail)


@trial("a tool's result of 20 MiB of prose")
def span_of_prose():
    yield handoff(prose(20 * MIB))


@trial("a handoff of 5 MiB of prose")
def long_message():
    yield handoff(note=f"{prose(5 * MIB)} Refund order A-1234.")


@trial("a result with 200,000 values, all passed on")
def values_in_a_result():
    rows = [{"sku": f"K-{n:07}", "price": n + 0.25} for n in range(100_000)]
    yield handoff(rows, note=rows)


@trial("results and messages that are 1 MiB of one character")
def degenerate_text():
    return [handoff(character * MIB, note=character * MIB) for character in "1a [{-|"]


@trial("a result nested 900 deep, and JSON in strings 16 deep")
def content_nesting():
    quoted = "{}"
    for _ in range(16):
        quoted = json.dumps({"inner": quoted})
    return [handoff('{"a": ' * 900 + "1" + "}" * 900), handoff(quoted)]


@trial("10 sessions, each with another prompt of 1 MiB")
def long_prompt():
    text = prose(MIB)
    return [handoff(prompt=f"You are {word(n)}. {text}") for n in range(10)]


@trial("an agent, a tool and a key with names of 1 MiB")
def long_names():
    chat = Chat()
    chat.user("Hello.", "a" * MIB).call("t" * MIB, {}, {"k" * MIB: 12.5}).pass_to("back", "It is 12.5.").say("Noted.")
    yield chat


@trial("a history of 20,000 messages")
def long_history():
    chat = Chat()
    for n in range(20_000):
        role = ("user", "assistant")[n % 2]
        chat.history.append({"role": role, "parts": [{"type": "text", "content": f"Order B-{n:06} is {n}.50 EUR."}]})
    chat.user("And order A-1234?").pass_to("back", "See order A-1234.", with_history=True).say("Noted.")
    yield chat


@trial("30,000 spans in one trace")
def spans_per_trace():
    chat = Chat()
    agent = chat.user("Count the stock.")
    for n in range(15_000):
        agent.messages = agent.messages[:1]
        agent.call("count", {"shelf": n}, {"items": n})
    yield chat


@trial("2,000 agents, each called by the one before")
def nested_agents():
    chat = Chat()
    agent = chat.user("Pass it down.")
    for n in range(2_000):
        agent = agent.ask(("left", "right")[n % 2], f"Take order A-{n:05}.")
    yield chat


@trial("3,000 agents at once, and one that follows them all")
def parallel_agents():
    chat = Chat()
    planner = chat.user("Ask everyone.").say("Everyone, look at order A-1234.")
    root, start = chat.spans[0], chat.now
    for _ in range(3_000):
        chat.now = start
        ChatAgent(chat, "worker", [root], list(planner.messages)).say("Order A-1234 is in stock.")
    ChatAgent(chat, "merger", [root], list(planner.messages)).say("Noted.")
    yield chat


@trial("150,000 traces that wait for their roots")
def open_traces():
    return (structs.replace(each, attributes={}) for each in lone_spans(150_000, rootless=True))


@trial("600 MiB of traces that wait for their roots")
def open_trace_bytes():
    return lone_spans(6_000, rootless=True, size=MIB // 10)


@trial("5,000 sessions at once", limits={"open_sessions": 500, "remembered_traces": 500, "waiting_records": 500})
def open_sessions():
    return lone_spans(5_000, rootless=False)


@trial("a session of 1,000 turns and 20,000 facts")
def long_session():
    chat = Chat()
    for turn in range(1_000):
        chat.history.clear()
        parts = [{"sku": f"K-{turn:04}{n}", "price": turn * 10 + n + 0.25} for n in range(10)]
        chat.user("What is next?").call("lookup", {}, parts).pass_to("back", parts).say("Noted.")
    yield chat


@trial("1,000 pipelines")
def pipelines():
    for n in range(1_000):
        yield from (structs.replace(each, resource={"service.name": word(n)}) for each in handoff().spans)


@trial("2,000 edges")
def edges_per_pipeline():
    return (handoff(sender=word(n), receiver=word(n + 2_000)) for n in range(2_000))


@trial("10,000 fields on one edge")
def fields_per_edge():
    for n in range(200):
        result = {word(n * 50 + key): 1_000.25 + key for key in range(50)}
        yield handoff(result, note=result)


@trial("6,000 tools with arguments of their own")
def habits_per_table():
    for n in range(600):
        chat = Chat()
        agent = chat.user("Please refund order A-1234, of 120.25 EUR.")
        for tool in range(10):
            agent.call(word(n * 10 + tool), {word(tool): "A-1234", "amount": 120.25}, {"ok": True})
        agent.say("It is done.")
        yield chat


@trial("5,000 names of scores")
def series_per_pipeline():
    for n in range(250):
        chat = handoff()
        yield chat
        for score in range(20):
            details = {"gen_ai.evaluation.name": word(n * 20 + score), "gen_ai.evaluation.score.label": "pass"}
            about = {"trace_id": chat.spans[0].trace_id, "span_id": chat.spans[0].span_id, "time": chat.now}
            yield record(**about, body=None, event_name="gen_ai.evaluation.result", attributes=details)


@trial("300 prompts of one agent, each in 5 sessions")
def versions_per_part():
    return (handoff(prompt=" ".join(word(n // 5 * 200 + k) for k in range(200))) for n in range(1_500))


@trial(
    "150 assertions, each broken once and then resolved",
    assertions=[
        {"id": word(n), "forbid": {"tool": word(n)}, "resolve_after": "1s", "pipelines": "desk"} for n in range(150)
    ],
)
def incidents_per_pipeline():
    for n in range(170):
        chat = Chat()
        chat.user("Hello.").call(word(n), {}, {}).say("Hello.")
        yield chat


@trial(
    "12 reviews",
    run=serve,
    limits={"reviews_per_pipeline": 3},
    assertions=[{"id": "no-lookups", "forbid": {"tool": "lookup"}, "action": "review", "pipelines": "desk"}],
)
def reviews_per_pipeline(server):
    def offered():
        queues = [each["queue"] for each in json.loads(server.get("/api/reviews")) if "desk" in each["pipeline"]]
        return [item["id"] for queue in queues for item in queue if item["offer"] == "assertion"]

    server.send(protobuf(*(span for _ in range(12) for span in handoff().spans)))
    until(lambda: len(offered()) == 12, "the queue")
    return [post_json(server, "/api/reviews", {"subject": subject, "answer": "real"}) for subject in offered()]


def main(names):
    print("| Trial | Excess | What happened | CPU s | Peak MiB |\n|---|---|---|---|---|")
    all_held = True
    for name in names or TRIALS:
        what, run, excess, settings = TRIALS[name]
        with tempfile.TemporaryDirectory() as folder:
            meter, said, report = run(excess, settings, Path(folder))
        shown, held = outcome(report)
        all_held &= held
        lowered = settings.get("limits", {}) | settings.get("embedded", {})
        what += "".join(f", `{key}` at {value:,}" for key, value in lowered.items())
        happened = "; ".join(said + shown) or "nothing to report"
        print(f"| {name} | {what} | {happened} | {meter.seconds:.1f} | {meter.mebibytes} |", flush=True)
    return all_held


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
