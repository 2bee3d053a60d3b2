"""A project in each vendor's stand-in, and a pull that follows it round by round."""

import asyncio
from contextlib import closing

import pytest

from seamwatch.clients.braintrust import Braintrust
from seamwatch.clients.cursor import Cursor
from seamwatch.clients.follow import pull_once
from seamwatch.clients.langfuse import Langfuse
from seamwatch.clients.sender import Sender
from seamwatch.model.span import SECOND
from tests.support.exports import RUN, braintrust_row, iso, langfuse_observation
from tests.support.telemetry import NOON, TRACE
from tests.support.vendors.braintrust import BraintrustApi
from tests.support.vendors.langfuse import Langfuse3Api, LangfuseApi

ROOT, CHAT = RUN[-1], RUN[1]
EVERY_STEP = [step.id for step in RUN]


class Project:
    """Each round is a new start, with nothing but the cursor's file."""

    def __init__(self, api, receiver, path):
        self.api, self.intake, self.path = api, receiver.intake, path
        self.endpoint = f"http://{receiver.bound.http}"
        self.now = NOON
        self.warnings = []

    async def round(self, after=30, since=NOON, last=False):
        """What arrived."""
        self.now += after * SECOND
        before = len(self.intake.items)

        def run():
            source = self.source()
            with closing(Cursor(self.path, source.name)) as cursor:
                pull_once(source, cursor, Sender(self.endpoint, pytest.fail), since=since, now=self.now, last=last)

        await asyncio.to_thread(run)
        return self.intake.items[before:]


class OnLangfuse(Project):
    stand_in = LangfuseApi

    def source(self):
        return Langfuse(self.api.url, "pk", "sk", self.warnings.append)

    def write(self, step, finished=True, **fields):
        fields = {"updatedAt": iso(self.now)} | ({} if finished else {"endTime": None}) | fields
        others = [row for row in self.api.observations if row["id"] != step.id]
        self.api.observations = [*others, langfuse_observation(step, **fields)]

    def score(self, step, name, **fields):
        subject = {"kind": "observation", "id": step.id, "traceId": TRACE}
        score = {"id": name, "name": name, "value": 1, "dataType": "NUMERIC", "source": "EVAL", "subject": subject}
        self.api.scores.append(score | {"timestamp": iso(self.now), "environment": "default"} | fields)


class OnLangfuse3(OnLangfuse):
    stand_in = Langfuse3Api


class OnBraintrust(Project):
    stand_in = BraintrustApi

    def source(self):
        return Braintrust(self.api.url, "bt", "depot", self.warnings.append)

    def write(self, step, finished=True, **fields):
        self.api.write(
            braintrust_row(step, **fields, **{} if finished else {"metrics": {"start": step.start / SECOND}})
        )

    def score(self, step, name):
        self.write(step, scores={name: 1})


def ids(items):
    return [item.span_id for item in items]
