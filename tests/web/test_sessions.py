"""From any number to the sessions behind it."""

import html
import re
from urllib.parse import urljoin

import pytest
import requests

from seamwatch.lab.scripted.agents import Release
from seamwatch.testing.chats import Chat
from seamwatch.web import views
from seamwatch.web.marks import marked
from seamwatch.web.queries import Query
from seamwatch.web.render import Pages
from tests.support import traffic
from tests.support.sites import fleet, in_service, moved_date, published_from, site_of, words

EDGE = {"pipeline": "payments-desk", "sender": "intake", "receiver": "approval"}


@pytest.fixture(scope="module")
def site():
    with site_of(fleet()) as address:
        yield address


def api(site, path, **query):
    response = requests.get(f"{site}/api/{path}", query, timeout=60)
    response.raise_for_status()
    return response.json()


def marks_of(published, session_id):
    view = views.session(published, Query(id=session_id))
    handoffs = [event for turn in view.turns for event in turn.events if hasattr(event, "had")]
    had = {(p.text, p.mark) for handoff in handoffs for passage in handoff.had for p in passage.pieces if p.mark}
    return had, {(p.text, p.mark) for handoff in handoffs for p in handoff.got if p.mark}


def last_failed(published, **where):
    return views.sessions(published, Query(outcome="fail", **where)).sessions[0].id


def test_every_link_of_every_kind_of_page_leads_somewhere(site):
    waiting, kinds = [f"{site}/"], {}
    while waiting:
        response = requests.get(address := waiting.pop(), timeout=60)
        assert response.status_code == 200, address
        for link in re.findall(r'<a [^>]*href="([^"#][^"]*)"', response.text) if "/api/" not in address else ():
            assert not link.startswith("/"), "it would not work behind a proxy"
            whole = urljoin(address, html.unescape(link)).partition("#")[0]
            kind = re.sub(r"=[^&]*|/[0-9a-f]{8,}", "", whole)
            if whole not in kinds.setdefault(kind, []) and len(kinds[kind]) < 2:
                kinds[kind].append(whole)
                waiting.append(whole)
    assert len(kinds) > 20


def test_an_edges_count_of_failures_is_the_sessions_that_it_lists(site):
    edge = api(site, "edge", **EDGE, outcome="fail")
    [currency] = [trend for trend in edge["checks"] if trend["check"]["field"] == "fetch_invoice.currency"]
    failed = sum(point["counts"]["failed"] for point in currency["points"])
    assert edge["listing"]["total"] == edge["verdicts"]["fail"] == failed > 20
    assert [change["kind"] for change in edge["changes"]] == ["prompt"]


def test_pages_of_a_list_hold_each_session_once(site):
    pages = [api(site, "edge", **EDGE, page=page)["listing"]["sessions"] for page in range(1, 6)]
    assert len({entry["id"] for page in pages for entry in page}) == sum(map(len, pages)) == 200


def test_every_failing_session_of_an_incident_opens_with_its_text(site):
    [incident] = api(site, "report")["incidents"]
    listed = api(site, "sessions", incident=incident["id"])
    assert listed["total"] == incident["after"]["failed"] == len(api(site, "samples", incident=incident["id"]))
    assert {entry["text"] for entry in listed["sessions"]} == {"kept"}
    assert all(example["at"] for example in incident["examples"])
    view = api(site, "session", id=listed["sessions"][0]["id"])
    assert (view["route"], view["incidents"]) == ([["intake", "approval", "payment"]], [incident["id"]])
    [prompt] = [met for met in view["versions"] if (met["agent"], met["aspect"]) == ("intake", "prompt")]
    change = api(site, f"changes/{prompt['change']}")
    assert "currency" not in prompt["text"] and "[-amount, currency-]" in change["change"]["diff"]
    assert change["incident"]["id"] == incident["id"]


def test_a_lost_value_is_marked_in_what_the_sender_had():
    had, got = marks_of(fleet(), last_failed(fleet(), pipeline="payments-desk"))
    assert ([(len(text), mark) for text, mark in had], got) == ([(3, "lost")], set())


def test_each_verdict_on_a_handoff_has_its_evidence():
    view = views.session(fleet(), Query(id=last_failed(fleet(), pipeline="payments-desk")))
    verdicts = [
        v for event in view.turns[0].events if hasattr(event, "had") for v in event.verdicts if v.grader == "payload"
    ]
    assert {(verdict.outcome, bool(verdict.evidence)) for verdict in verdicts} == {("pass", True), ("fail", True)}


def test_a_stale_value_is_marked_on_both_sides():
    session = last_failed(fleet(), pipeline="bookings")
    assert marks_of(fleet(), session) == ({("2027-04-15", "changed")}, {("2027-03-15", "changed")})


def test_an_invented_value_is_marked_in_what_the_receiver_got():
    def quote(price):
        front = (chat := Chat()).user("What does it cost?")
        front.ask("shop", "Find the price.").call("price", {}, {"amount": 41.35}).say(f"It is $41.35, less {price}.")
        front.say("I have it.")
        return chat

    chats = [*(quote("nothing") for _ in range(40)), quote("$977.10")]
    assert marks_of(published_from(in_service(chats, "desk")), chats[-1].id) == (set(), {("$977.10", "invented")})


def test_a_mark_is_not_put_within_a_longer_value_and_a_long_text_keeps_its_marks():
    pieces = marked(
        f"120 and 1200 and 120.50 {'word ' * 5_000} ORD-1 {'word ' * 5_000}", {"120": "lost", "ord-1": "lost"}
    )
    assert [(piece.text, piece.mark) for piece in pieces if piece.mark == "lost"] == [
        ("120", "lost"),
        ("ORD-1", "lost"),
    ]
    assert sum(len(piece.text) for piece in pieces) < 1_000


def test_a_search_leads_to_the_one_session_that_fits_or_says_why_none_is_kept(site):
    entry = api(site, "sessions", pipeline="bookings")["sessions"][0]
    found = requests.get(f"{site}/sessions", {"q": f" {entry['trace_ids'][1][4:14].upper()} "}, timeout=60)
    assert f"Session {entry['id']}" in words(found.text)
    assert "506 sessions are kept, the oldest from" in words(
        requests.get(f"{site}/sessions?q=nothing", timeout=60).text
    )


def test_a_session_whose_id_is_masked_is_found_by_the_real_one():
    chat = Chat()
    chat.id = "ruth@example.com"
    chat.user("Hello").say("Hello")
    [entry] = views.sessions(published_from(chat.spans), Query(q="ruth@example.com")).sessions
    assert "ruth" not in entry.id


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("session?id=nothing", 404, "sessions are kept"),
        ("edge?pipeline=nothing", 404, "No pipeline"),
        ("edge?pipeline=bookings&sender=x", 404, "No such edge"),
        ("changes/nothing", 404, "No change"),
        ("sessions?page=0", 400, "page"),
        ("sessions?outcome=maybe", 400, "outcome"),
        ("sessions?since=9999-12-31T00:00:00&page=999999", 200, "sessions"),
    ],
)
def test_a_wrong_address_is_told_what_is_wrong(site, address, status, said):
    for prefix in ("", "api/"):
        response = requests.get(f"{site}/{prefix}{address}", timeout=60)
        assert (response.status_code, said in response.text) == (status, True)


def test_in_heavy_traffic_every_session_has_its_record_and_says_why_it_has_no_text():
    published = published_from(traffic.spans([Release()] * 60), retention={"texts_per_hour": 10})
    entries = [entry for page in (1, 2) for entry in views.sessions(published, Query(page=page)).sessions]
    assert len(entries) == 60 and 10 <= sum(entry.text == "kept" for entry in entries) < 40
    view = views.session(published, Query(id=next(entry.id for entry in entries if entry.text == "not_sent")))
    page = words(Pages().page("session", view=view))
    assert "retention.texts_per_hour" in page and "checks passed" in page


def test_without_an_archive_the_samples_still_open():
    published = published_from(traffic.spans([Release()] * 3), retention={"session_bytes": 0})
    session_id = next(published.samples()).session.id
    assert [entry.id for entry in views.sessions(published, Query(q=session_id[-8:])).sessions] == [session_id]
    assert views.session(published, Query(id=session_id)).route == [["intake", "approval", "payment"]]


def test_an_incident_and_the_review_open_though_the_archive_cannot_be_read():
    published = published_from(traffic.prompt_edit(120, 80))
    published.database.close()
    view = views.incident(published, Query(id=published.report().incidents[0].id))
    assert view.failing and view.passing and view.sessions.sessions
    assert "What happened" in Pages().review(published)


def test_a_review_card_has_the_turn_that_settled_the_value():
    published = published_from(in_service([moved_date(n, is_stale=n == 59) for n in range(60)], "bookings"))
    card = words(Pages().review(published)).partition("Your name")[0]
    assert "Did front contradict or forget something that was already settled?" in card
    assert "I want a table on 2027-03-15" in card and "Sorry, make that 2027-04-15 instead." in card


def test_the_file_has_its_date_its_sources_and_the_failing_sessions_and_no_dead_link():
    page = Pages().as_one_file(fleet(), ["monday.jsonl"])
    assert re.search(r"Made on \d{4}-\d\d-\d\d \d\d:\d\d UTC from monday.jsonl", words(page))
    links = set(re.findall(r'<a [^>]*href="([^"]*)"', page))
    assert links <= {f"#{name}" for name in re.findall(r' id="([^"]*)"', page)}
    assert page.count('<article id="session-') == views.sessions(fleet(), Query(outcome="fail")).total
