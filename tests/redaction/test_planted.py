"""Secrets planted all over a workflow's spans come out of neither the real server nor any command."""

import json
import re
from random import Random

import requests
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support import traffic
from tests.support.routes import ROUTES, addresses
from tests.support.server import Server
from tests.support.span_trees import agent, answered, asked, chat, in_trace, said, step, tool

KEY, CARD, EMAIL = (
    "sk-proj-Zq7xWv4821_Kp9Lm3Rt-Yb6Nc8Hd",
    "4539 5787 6362 1486",
    "ottoline.quarrie1984@wrenfield.example",
)
LETTERS_ONLY_KEY, PASSWORD = "sk-vqzxjwkqpvbnmxcvzlkjh", "tr0ub4dor"
ALL = f"{KEY}, {CARD}, {EMAIL} and password={PASSWORD}"
PIECES = re.compile(
    "zq7x|kp9l|yb6n|4539.?5787|6362.?1486|ottoline|quarrie|wrenfield|vqzxjw|tr0ub|hollis", re.IGNORECASE
)
"""Also in lower case or cut up, as facts and templates would have them."""
HEALTHY, EDITED = 200, 60


def session(number, dice):
    start, edited = number * 5, number >= HEALTHY
    order, total = f"ORD-{dice.randrange(10**5, 10**6)}", dice.randrange(100, 9_000) + 0.5
    digits = CARD.replace(" ", "")
    result = json.dumps(
        {
            "order": order,
            "total": total,
            "card": int(digits),
            "mail": EMAIL,
            "note": f"see\n{KEY}",
            "password": PASSWORD,
        }
        | {EMAIL: "owner", digits: "visa", KEY: "live", LETTERS_ONLY_KEY: 73519, f"card_{digits}": "main"}
    )
    request = f"I am {EMAIL}. Charge {CARD} 12/28 for {order}. My key is {KEY}"
    note = f"Order {order} for {EMAIL}, card {CARD}" + ("" if edited else f", total {total}, 73519")
    prompt = f"Be brief. Escalate with {ALL} today." if edited else "Be brief. Pass on the total."
    model = {"gen_ai.system_instructions": prompt, "gen_ai.request.model": "small", "gen_ai.request.user": EMAIL}
    call = {"gen_ai.tool.call.arguments": json.dumps({EMAIL: KEY, "order": order}), "gen_ai.tool.call.id": "c1"}
    history = [said("user", request), asked("look_up", order=order), answered(result)]
    error = {"failed": True, "status_message": f"declined: {ALL}", "attributes": {"error.type": f"Declined({EMAIL})"}}
    spans = step(
        f"request of {EMAIL}",
        start,
        start + 4,
        agent(
            "desk",
            start,
            start + 2,
            chat(start, start + 0.5, sent=request, reply=history[1], attributes=model),
            tool("look_up", start + 0.5, start + 1, attributes=call | {"gen_ai.tool.call.result": result}),
            chat(start + 1, start + 2, sent=history, reply=note, attributes=model),
        ),
        agent(
            f"ledger of {EMAIL}",
            start + 2,
            start + 4,
            chat(start + 2, start + 3, sent=note, reply=f"Booked to {CARD}."),
            tool(f"book {KEY}", start + 3, start + 4, **error if number % 7 == 0 else {}),
        ),
    )
    session_id = (f"{EMAIL}/{number}", f"{digits}:{number}", f"{KEY} {number}")[number % 3]
    for span in spans:
        span.attributes |= {"session.id": session_id, "tenant.id": EMAIL, "user.full_name": "Hollis"}
        span.resource |= {"service.version": f"1.{edited:d} by {EMAIL}", "deployment.environment.name": f"dev-{EMAIL}"}
    return in_trace(number + 1, spans)


def body(numbers):
    dice = Random(1)
    return traffic.bodies([span for number in numbers for span in session(number, dice)], per_body=10**6)[0]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.output


def leaks(outputs):
    found = {name: PIECES.search(text) for name, text in outputs.items()}
    return {name: hit.string[max(hit.start() - 80, 0) : hit.end() + 40] for name, hit in found.items() if hit}


def test_nothing_planted_comes_out_of_the_server(tmp_path, capfd):
    with Server(tmp_path / "data", env={"SEAMWATCH_PRIVACY__DROP": '["user.*"]'}) as server:
        change = {"pipeline": "app", "summary": f"rotated {ALL}", "agent": EMAIL, "subject": KEY}
        score = {"name": f"rated by {EMAIL}", "label": CARD, "passed": False, "session_id": f"{EMAIL}/0"}
        server.send(body(range(HEALTHY + EDITED)))
        for route, posted in (("changes", change), ("scores", score)):
            requests.post(f"http://{server.web}/api/{route}", json=posted, timeout=60).raise_for_status()
        report = server.report_after(HEALTHY + EDITED)
        incident = next(incident for incident in report["incidents"] if incident["field"] == "look_up.total")
        example = next(example for example in incident["examples"] if example["sampled"] and example["failed"])
        review = {"subject": incident["id"], "answer": "real", "note": f"it was {ALL}"}
        requests.post(f"http://{server.web}/api/reviews", json=review, timeout=60).raise_for_status()
        names = [incident["id"], incident["pipeline"], example["session_id"], example["trace_id"]]
        pages = [address for method, path in ROUTES if method == "GET" for address in (path, *addresses(path, names))]
        outputs = {page: requests.get(f"http://{server.web}{page}", timeout=60).text for page in pages}
        exports = [["sessions", incident["id"]], ["inputs", "desk"], ["cases"], ["reviews"]]
        outputs |= {f"export {what[0]}": run("export", *what, "--server", server.web) for what in exports}
        for command in (["explain", example["session_id"]], ["doctor"], ["draft"]):
            outputs[command[0]] = run(*command, "--server", server.web)
        server.stop()
    outputs["log"] = "".join(capfd.readouterr())

    assert leaks(outputs) == {}
    assert report["totals"]["sessions"] == HEALTHY + EDITED
    assert any("<secret>" in change["diff"] for pipeline in report["pipelines"] for change in pipeline["changes"])
    assert all("email_0" in outputs[name] for name in ("/api/report", "/api/samples", "/metrics", "explain", "log"))
    assert all("card_0" in outputs[f"export {what[0]}"] for what in exports)
    assert not any(b"Hollis" in file.read_bytes() for file in (tmp_path / "data").iterdir())


def test_nor_out_of_a_command_that_reads_files(tmp_path):
    numbers = range(HEALTHY - 32, HEALTHY + 6)
    (file := tmp_path / "spans.pb").write_bytes(body(numbers))
    commands = [["analyze"], ["analyze", "--format", "json"], ["doctor"], ["draft"], ["export", "inputs", "desk"]]
    outputs = {" ".join(command): run(*command, file) for command in commands}
    outputs["explain"] = run("explain", f"{EMAIL}/201", file)

    assert leaks(outputs) == {}
    assert "email_0" in outputs["explain"]
    assert len({session["id"] for session in json.loads(outputs["analyze --format json"])["sessions"]}) == len(numbers)
