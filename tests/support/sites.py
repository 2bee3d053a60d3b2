"""The web port over results that are already there, and a fleet to fill its pages."""

import asyncio
import html
import re
import threading
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

from msgspec import structs

from seamwatch.config.rules import Rules
from seamwatch.config.types import HostPort
from seamwatch.metrics.health import Health
from seamwatch.runtime.batch import Batch
from seamwatch.testing.chats import Chat
from seamwatch.web.app import WebServer
from tests.support import traffic

LONG_NAMES = [
    f"enterprise_customer_{topic}_{region}_resolution_assistant_agent"
    for topic in ("billing", "shipping", "returns", "warranty", "loyalty")
    for region in ("emea", "apac", "latam", "americas")
]


def published_from(spans, **rules):
    batch = Batch(Rules.model_validate(rules), keeps_sessions=True)
    batch.report(spans, with_sessions=False)
    return batch.published()


def words(page):
    return " ".join(html.unescape(re.sub("<.*?>", "", page.partition("<main>")[2])).split())


def in_service(chats, name):
    return [structs.replace(span, resource={"service.name": name}) for chat in chats for span in chat.spans]


def moved_date(number, *, is_stale=False):
    """The user changes a date in the second turn, and the booking comes in the third."""
    first, second = f"2027-03-{10 + number % 9}", f"2027-04-{10 + number % 9}"
    chat = Chat(prompts={"front": "You take bookings."})
    chat.user(f"I want a table on {first}.").say(f"A table on {first}. Shall I book?")
    chat.user(f"Sorry, make that {second} instead.").say(f"Now {second}. Shall I book?")
    front, date = chat.user("Yes, please."), first if is_stale else second
    booked = front.ask("booker", f"Book a table on {date}.").call(
        "reserve", {"date": date}, {"id": f"R-{9000 + number}"}
    )
    booked.say(f"Booked as R-{9000 + number}.")
    front.say(f"Booked as R-{9000 + number}.")
    return chat


def fanned_out(number):
    chat = Chat()
    lead = chat.user(f"Look into order ORD-{217000 + number}.", "enterprise_customer_support_lead_agent")
    for name in LONG_NAMES[number % 4 * 5 :][:5]:
        lead.ask(name, f"Check order ORD-{217000 + number}.").say(f"Order ORD-{217000 + number} is in order.")
    lead.say(f"Order ORD-{217000 + number} is in order.")
    return chat


@cache
def fleet():
    """Twelve pipelines. The broken one is neither the busiest nor the first by name."""
    spans = list(traffic.prompt_edit(120, 80, service="payments-desk"))
    spans += traffic.spans([traffic.HEALTHY] * 210, seed=2, service="archive-desk")
    for number in range(8):
        spans += traffic.spans([traffic.HEALTHY] * 3, seed=3 + number, service=f"branch-office-{number}")
    spans += in_service([fanned_out(number) for number in range(12)], "enterprise-support")
    spans += in_service([moved_date(number, is_stale=number == 59) for number in range(60)], "bookings")
    return published_from(spans)


@contextmanager
def site_of(published, trace_url=""):
    """Gives its address."""
    site, loop = WebServer(Health(), trace_url=trace_url), asyncio.new_event_loop()
    site.attach(SimpleNamespace(published=published, own_published=published))
    listening = site.listening(HostPort("127.0.0.1", 0))
    address = loop.run_until_complete(listening.__aenter__())
    (thread := threading.Thread(target=loop.run_forever)).start()
    try:
        yield f"http://{address}"
    finally:
        asyncio.run_coroutine_threadsafe(listening.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
