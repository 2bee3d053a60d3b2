"""The judge in `analyze`, `explain` and `gate`, with an endpoint and with Batch API files."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from seamwatch.cli import main
from tests.support.judges import EDITED, booking, careful, completion, spans_of
from tests.support.recordings import save


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, **judge):
        Path("config.yaml").write_text(json.dumps({"judge": {"model": "m"} | judge}))
        return CliRunner().invoke(main, [*command.split(), "--config", "config.yaml"])

    save(spans_of(booking(number, swapped=number == 3) for number in range(10)), Path("ten.binpb"))
    return run


def judge_of(result):
    return json.loads(result.stdout)["pipelines"][0]["judge"]


def requests_in(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def result_of(request, respond=careful):
    status, body = respond(request["body"]["messages"][1]["content"])
    return {
        "id": "r",
        "custom_id": request["custom_id"],
        "response": {"status_code": status, "body": body},
        "error": None,
    }


def write(results, start="", end="\n"):
    Path("answers.jsonl").write_bytes((start + "".join(json.dumps(result) + end for result in results)).encode())


def edited(before, after):
    yield from (booking(number) for number in range(before))
    yield from (booking(number, prompt=EDITED, swapped=number % 2) for number in range(before, before + after))


def test_with_no_endpoint_there_is_no_judge(run):
    assert judge_of(run("analyze ten.binpb --format json")) is None


def test_analyze_asks_an_endpoint_once_and_then_its_cache(run, stand_in):
    first = run("analyze ten.binpb", endpoint=stand_in.url)
    assert "asked about 10 sessions (10 in the sample): 10 calls, 90 tokens." in first.stdout
    assert "9 sound, 1 faulty" in first.stdout
    again = judge_of(run("analyze ten.binpb --format json", endpoint=stand_in.url))
    assert (again["results"], again["calls"], again["cached"]) == ({"pass": 9, "fail": 1}, 0, 10)
    assert judge_of(run("analyze ten.binpb --format json", endpoint=stand_in.url, model="other"))["calls"] == 10


def test_explain_shows_what_the_judge_found_and_no_other_command_calls_it(run, stand_in):
    for command in ("explain booking-0-3", "doctor", "draft"):
        assert run(f"{command} ten.binpb", endpoint=stand_in.url).exit_code == 0
    assert not stand_in.requests
    run("analyze ten.binpb", endpoint=stand_in.url)
    assert "reverses or contradicts its source" in run("explain booking-0-3 ten.binpb", endpoint=stand_in.url).stdout


def test_an_endpoint_that_refuses_is_quoted_and_soon_left_alone_and_not_cached(run, stand_in):
    stand_in.says((401, {"error": "Who are you?"}))
    result = run("analyze ten.binpb", endpoint=stand_in.url)
    assert (result.exit_code, len(stand_in.requests), "Who are you?" in result.stderr) == (0, 8, True)
    assert "8 lost to errors, 2 not answered" in result.stdout
    stand_in.respond = careful
    assert judge_of(run("analyze ten.binpb --format json", endpoint=stand_in.url))["calls"] == 10


def test_the_cache_drops_its_old_replies_and_no_other_file(run, stand_in):
    run("analyze ten.binpb", endpoint=stand_in.url)
    traces = Path("ten.binpb").rename("cache/seamwatch/judge/ten.binpb")
    for file in traces.parent.iterdir():
        os.utime(file, (0, 0))
    assert run(f"explain booking-0-3 {traces}", endpoint=stand_in.url).exit_code == 0
    assert list(traces.parent.iterdir()) == [traces]


def test_requests_are_written_for_the_batch_api_and_nothing_is_sent(run, stand_in):
    run("analyze ten.binpb --judge-requests requests.jsonl", endpoint=stand_in.url)
    requests = requests_in("requests.jsonl")
    assert {(r["method"], r["url"], r["body"]["model"]) for r in requests} == {("POST", "/v1/chat/completions", "m")}
    assert (len({request["custom_id"] for request in requests}), stand_in.requests) == (10, [])


def test_one_in_1_judges_a_whole_file_whatever_the_budget(run):
    run("analyze ten.binpb --judge-requests requests.jsonl", one_in=1, requests_per_hour=1)
    assert len(requests_in("requests.jsonl")) == 10


def test_every_answer_is_used_although_the_first_few_settle_the_matter(run):
    save(spans_of(edited(100, 100)), Path("edit.binpb"))
    run("analyze edit.binpb --judge-requests requests.jsonl")
    requests = requests_in("requests.jsonl")
    write(map(result_of, reversed(requests)), start="\ufeff", end="\r\n")
    result = run("analyze edit.binpb --format json --judge-answers answers.jsonl")
    assert (result.stderr, judge_of(result)["calls"], len(requests) < 120) == ("", len(requests), True)
    assert [(i["field"], i["cause"]["kind"]) for i in json.loads(result.stdout)["incidents"]] == [("judge", "prompt")]


def test_failed_missing_and_foreign_answers_are_named_and_the_open_requests_written_again(run):
    run("analyze ten.binpb --judge-requests requests.jsonl")
    expired, refused, cut, missing, *others = requests_in("requests.jsonl")
    write(
        [
            {"custom_id": expired["custom_id"], "response": None, "error": {"code": "batch_expired"}},
            result_of(refused, lambda record: (400, {"error": "no"})),
            result_of(cut, lambda record: (200, completion("{", "length"))),
            *map(result_of, others),
            result_of(missing | {"custom_id": "request-1"}),
        ]
    )
    result = run("analyze ten.binpb --judge-answers answers.jsonl --judge-requests again.jsonl")
    for words in ("3 answers held no verdict", "batch_expired", "'request-1'", "leave out 1 request"):
        assert words in result.stderr
    assert requests_in("again.jsonl") == [expired, refused, cut, missing]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--judge-answers requests.jsonl", "line 1: this is a request"),
        ("--judge-answers config.yaml", "line 1: expected one result"),
        ("--judge-answers ten.binpb", "cannot read the judge's answers"),
        ("--judge-requests ten.binpb", "would be written over ten.binpb"),
        ("--judge-requests config.yaml", "would be written over config.yaml"),
        ("--judge-requests requests.jsonl --judge-answers requests.jsonl", "would be written over"),
        ("--judge-answers requests.jsonl --html requests.jsonl", "would be written over"),
        (". --judge-requests new.jsonl", "would be written into ."),
        ("--judge-requests nowhere/new.jsonl", "there is no folder"),
        ("gone.binpb --judge-requests requests.jsonl", "gone.binpb"),
    ],
)
def test_a_wrong_file_is_refused_and_nothing_is_written_over(run, flags, complaint):
    run("analyze ten.binpb --judge-requests requests.jsonl")
    before = {file: file.read_bytes() for file in Path().iterdir()}
    result = run(f"analyze ten.binpb {flags}")
    assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_the_gate_fails_on_what_only_the_judge_sees_and_is_unsure_without_its_answers(run, stand_in):
    chats = list(edited(30, 30))
    save(spans_of(chats[:30]), Path("old.binpb")), save(spans_of(chats[30:]), Path("new.binpb"))
    gate = "gate new.binpb --baseline old.binpb"
    assert run(gate).exit_code == 0
    unsure = run(f"{gate} --judge-requests requests.jsonl")
    assert unsure.stdout.startswith("desk: inconclusive")
    assert "no verdict on 30 of the candidate's 30 runs" in unsure.stdout
    write(map(result_of, requests_in("requests.jsonl")))
    for result in (run(f"{gate} --judge-answers answers.jsonl"), run(gate, endpoint=stand_in.url)):
        assert result.exit_code == 1
        assert "payload `judge` on front → clerk fails in 15 of 30 runs (distorted)" in result.stdout
        assert "60 calls" in result.stdout


def test_the_incidents_page_shows_both_quotes_as_text(run, stand_in):
    chats = list(edited(70, 40))
    for span in spans_of(chats):
        span.attributes = {k: v.replace("prefer the", "prefer <b>the") for k, v in span.attributes.items()}
    save(spans_of(chats), Path("edit.binpb"))
    run("analyze edit.binpb --html page.html", endpoint=stand_in.url)
    page = Path("page.html").read_text()
    assert page.partition("The judge compared")[2].partition("</dl>")[0].count(">prefer &lt;b&gt;the") == 2
    assert "harm shown" in page
