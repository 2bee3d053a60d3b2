"""Dropping and hashing named attributes on their way into the log."""

import asyncio
import hmac
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal

from msgspec import structs
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from seamwatch.access.watched import read_secret
from seamwatch.config.patterns import is_among
from seamwatch.config.security import PrivacySettings
from seamwatch.model.export import Export, Intake
from seamwatch.primitives.errors import UnusableInput

_LEAST_KEY = 16
_HASHED = re.compile(r"hash_[0-9a-f]{32}")


def scrubbed(intake: Intake, settings: PrivacySettings) -> Intake:
    return _Scrubber(intake, settings) if settings.drop or settings.hash else intake


class _Scrubber:
    """An `Intake` that applies `privacy.drop` and `privacy.hash` before passing an export on."""

    def __init__(self, intake: Intake, settings: PrivacySettings) -> None:
        self._intake, self._settings = intake, settings
        self._fate = lru_cache(maxsize=4_096)(self._fate_of)
        self._key = read_secret(settings.hash_key_file).strip() if settings.hash_key_file else b""
        if settings.hash and len(self._key) < _LEAST_KEY:
            raise UnusableInput(f"{settings.hash_key_file} must hold a key of {_LEAST_KEY} characters or more")

    async def append(self, export: Export) -> None:
        await self._intake.append(await asyncio.to_thread(self._scrub, export))

    def _scrub(self, export: Export) -> Export:
        request = (TracesData if export.signal == "traces" else LogsData).FromString(export.body)
        for owner in _owners(request):
            self._scrub_pairs(owner.attributes, "", export.tenant)
        return structs.replace(export, body=request.SerializeToString())

    def _scrub_pairs(self, pairs: Any, prefix: str, tenant: str) -> None:
        # A drop is not added to the span's count of dropped attributes, which would make its verdicts unknown.
        for index in reversed(range(len(pairs))):
            name, value = prefix + pairs[index].key, pairs[index].value
            if (fate := self._fate(name)) == "drop":
                del pairs[index]
            elif fate == "hash":
                self._hash(value, tenant)
            else:
                self._scrub_within(value, name, tenant)

    def _scrub_within(self, value: Any, name: str, tenant: str) -> None:
        if (kind := value.WhichOneof("value")) == "kvlist_value":
            self._scrub_pairs(value.kvlist_value.values, f"{name}.", tenant)
        elif kind == "array_value":
            for item in value.array_value.values:
                self._scrub_within(item, name, tenant)

    def _hash(self, value: Any, tenant: str) -> None:
        kind = value.WhichOneof("value")
        text = str(getattr(value, kind)) if kind else ""
        # An empty id must not become one that all share. A hash is left alone, since a score may copy one from the
        # report.
        if text and not _HASHED.fullmatch(text):
            value.string_value = "hash_" + hmac.digest(self._key, f"{tenant}\0{text}".encode(), "sha256")[:16].hex()

    def _fate_of(self, name: str) -> Literal["drop", "hash"] | None:
        if is_among(name, self._settings.drop):
            return "drop"
        return "hash" if is_among(name, self._settings.hash) else None


def _owners(request: Any) -> Iterator[Any]:
    """Everything in a request that has attributes."""
    is_traces = isinstance(request, TracesData)
    for group in request.resource_spans if is_traces else request.resource_logs:
        yield group.resource
        for scope in group.scope_spans if is_traces else group.scope_logs:
            yield scope.scope
            for item in scope.spans if is_traces else scope.log_records:
                yield from (item, *item.events, *item.links) if is_traces else (item,)
