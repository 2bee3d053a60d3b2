"""Driving the three stages by hand, on a clock that the test moves."""

from collections import defaultdict

from seamwatch.config.rules import Rules
from seamwatch.formats import otlp
from seamwatch.model.export import Export
from seamwatch.model.verdict import Judged
from seamwatch.primitives.codec import pack, unpack
from seamwatch.runtime.published_state import PublishedState
from seamwatch.stages.core.records import UNPARTITIONED, Configure, Record, Tick
from seamwatch.stages.core.shelf import Shelf
from seamwatch.stages.core.stage import partition_of
from seamwatch.stages.sessions.stage import Sessions
from seamwatch.stages.trends.stage import Trends
from seamwatch.stages.turns.stage import Turns


class Rig:
    """Every record between stages goes through its stored form, as it does on Kafka."""

    def __init__(self, layout=UNPARTITIONED, shelf=None, **rules):
        self.layout, self.now, self._shelf = layout, 1000.0, shelf or Shelf()
        self.stages = self._new_stages()
        self.emitted = []
        self._log, self._parts, self._needs = [], defaultdict(dict), {}
        self.configure(**rules)

    def configure(self, **rules):
        self._to_all(Configure(self.now, Rules.model_validate(rules).model_dump_json()))

    def send(self, items, tenant="default"):
        for partition in range(self.layout.turns):
            own = [item for item in items if partition_of(item.trace_id, self.layout.turns) == partition]
            for signal, body in otlp.encode(own):
                self.append(Export(tenant, signal, body), partition)

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            self._to_all(Tick())

    def finish(self):
        """Wait until nothing is open."""
        self.wait(2)
        while any(map(len, self.stages.values())):
            self.wait(1)
        self.wait(2)
        return self.report()

    def append(self, message, partition=0):
        self._log.append(Record(self.now, message))
        self._apply("turns", partition, self._log[-1], len(self._log) - 1)

    @property
    def last_offset(self):
        return len(self._log) - 1

    def restart(self, without=()):
        self._snapshot()
        self.stages = self._new_stages()
        for key, stage in self.stages.items():
            stage.restore(
                self._parts[key], [(offset, self._log[offset]) for offset in self._needs[key] if offset not in without]
            )

    def report(self):
        return self.published().report()

    def published(self):
        self._snapshot()
        published = PublishedState()
        for (name, partition), parts in self._parts.items():
            published.post(name, partition, parts)
        return published

    def all(self, kind):
        return [record.message for record in self.emitted if isinstance(record.message, kind)]

    def verdicts(self):
        """By session id."""
        found = defaultdict(list)
        for judged in self.all(Judged):
            found[judged.session_id] += judged.verdicts
        return dict(found)

    def _new_stages(self):
        stages = {
            (kind.name, partition): kind(partition, self.layout)
            for kind in (Turns, Sessions, Trends)
            for partition in range(getattr(self.layout, kind.name))
        }
        for stage in stages.values():
            stage.shelf = self._shelf
        return stages

    def _to_all(self, message):
        for partition in range(self.layout.turns):
            self.append(message, partition)

    def _apply(self, name, partition, record, offset=0):
        for outlet, target, output in self.stages[name, partition].apply(record, offset):
            stored = output if isinstance(output.message, Tick) else unpack(pack(output), Record)
            self.emitted.append(stored)
            if (outlet, target) in self.stages:
                self._apply(outlet, target, stored)

    def _snapshot(self):
        for key, stage in self.stages.items():
            parts, self._needs[key] = stage.snapshot()
            self._parts[key] = {name: part for name, part in (self._parts[key] | parts).items() if part is not None}
