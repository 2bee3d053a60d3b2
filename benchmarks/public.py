"""The graders on real models' conversations, from two public data sets. Neither is in this repository.

    python -m benchmarks.public tau-bench CHECKOUT
    python -m benchmarks.public who-and-when CHECKOUT [--half]

tau-bench: https://github.com/sierra-research/tau-bench at 59a200c6d575d595120f1cb70fea53cef0632f6b.
    By Sierra (arXiv 2406.12045; MIT). Whether a run passed is computed by that benchmark.
Who&When: https://github.com/ag2ai/Agents_Failure_Attribution at f4d2b6da464a826580e59b3a0eae15ea2d642d7c.
    By Shaokun Zhang and others (ICML 2025, arXiv 2505.00212; MIT). Its three experts named the agent at fault.

Both are chat logs. Each is turned into the spans that an instrumented run would have left, with a trace for each
message from the user, and with every speaker seeing the whole history.
"""

import argparse
import json
from hashlib import sha256
from pathlib import Path

from benchmarks.grading import COORDINATION, failed_dimensions
from seamwatch.config.rules import Rules
from seamwatch.model.report import SessionReport
from seamwatch.model.span import SECOND
from seamwatch.runtime.batch import Batch
from seamwatch.testing.chats import Chat


def _message(entry: dict) -> dict:
    if entry["role"] == "tool":
        parts = [{"type": "tool_call_response", "id": entry["tool_call_id"], "response": entry["content"]}]
    else:
        parts = [{"type": "text", "content": entry["content"]}] if entry.get("content") else []
        parts += [{"type": "tool_call", "id": call["id"], **call["function"]} for call in entry.get("tool_calls") or ()]
    return {"role": entry["role"], "parts": parts}


def _chat(log: list[dict]) -> Chat:
    """From messages in OpenAI's shape. An assistant's may name its `agent`."""
    chat, path, calls = Chat(), [], {}
    for entry in log:
        message = _message(entry)
        if entry["role"] == "user":
            chat.now, path = chat.now + SECOND // 10, []
        elif entry["role"] == "assistant":
            agent = entry.get("agent", "assistant")
            path = path or [chat.span("invoke_workflow chat", [])]
            if path[-1].name != f"invoke_agent {agent}":
                path = [path[0], chat.span(f"invoke_agent {agent}", path[:1], **{"agent.name": agent})]
            said = {"input.messages": json.dumps(chat.history), "output.messages": json.dumps([message])}
            chat.span("chat model", path, **said)
            calls |= {call["id"]: call["function"] for call in entry.get("tool_calls") or ()}
        elif entry["role"] == "tool":
            call = calls[entry["tool_call_id"]]
            done = {"id": entry["tool_call_id"], "arguments": call["arguments"], "result": entry["content"]}
            attributes = {"tool.name": call["name"]} | {f"tool.call.{key}": value for key, value in done.items()}
            chat.span(f"execute_tool {call['name']}", path, **attributes)
        chat.history.append(message)
    return chat


def _grade(logs: list[list[dict]]) -> list[SessionReport]:
    chats = [_chat(log) for log in logs]
    report = Batch(Rules()).report(span for chat in chats for span in chat.spans)
    sessions = {session.id: session for session in report.sessions}
    return [sessions[chat.id] for chat in chats]


def tau_bench(checkout: Path) -> None:
    runs = json.loads((checkout / "historical_trajectories" / "gpt-4o-airline.json").read_bytes())
    flagged = [bool(failed_dimensions(session) & COORDINATION) for session in _grade([run["traj"] for run in runs])]
    for reward, name in ((1, "passed"), (0, "failed")):
        found = [is_flagged for is_flagged, run in zip(flagged, runs, strict=True) if run["reward"] == reward]
        print(f"Flagged {sum(found)} of the {len(found)} runs that the benchmark {name}")


def _team_log(case: dict) -> list[dict]:
    log = [{"role": "user", "content": case["question"]}]
    for entry in case["history"]:
        if (speaker := entry.get("name") or entry["role"].partition(" (")[0]) != "human":
            log.append({"role": "assistant", "agent": speaker, "content": entry["content"]})
    return log


def who_and_when(checkout: Path, half: bool) -> None:
    paths = sorted(path for folder in (checkout / "Who&When").iterdir() for path in folder.glob("*.json"))
    paths = [path for path in paths if not half or int(sha256(path.name.encode()).hexdigest()[0], 16) % 2 == 0]
    cases = [json.loads(path.read_bytes()) for path in paths]
    named = [
        session.origin.agent.lower() == case["mistake_agent"].lower()
        for session, case in zip(_grade([_team_log(case) for case in cases]), cases, strict=True)
        if session.origin
    ]
    print(f"Named an origin in {len(named)} of {len(cases)} failed runs, and the labelled agent in {sum(named)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=["tau-bench", "who-and-when"])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--half", action="store_true", help="only logs whose name's SHA-256 begins with an even digit")
    arguments = parser.parse_args()
    try:
        if arguments.name == "tau-bench":
            tau_bench(arguments.checkout)
        else:
            who_and_when(arguments.checkout, arguments.half)
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing: is this the root of a checkout of {arguments.name}?")


if __name__ == "__main__":
    main()
