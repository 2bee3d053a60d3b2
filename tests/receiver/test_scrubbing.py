import pytest
from pydantic import ValidationError

from seamwatch.config.security import PrivacySettings
from seamwatch.model.export import Export
from seamwatch.model.span import Event, Span
from seamwatch.primitives.errors import UnusableInput
from seamwatch.receiver.scrubbing import scrubbed
from tests.support.telemetry import MemoryIntake, protobuf, record, span

PRIVATE = {"user.name": "Ada Byron", "http.header.cookie": "crumbs", "user.id": "u-1815", "kept": 1}


@pytest.fixture
def stored(tmp_path):
    async def stored(item, tenant="default", key="k" * 32):
        (file := tmp_path / "key").write_text(key)
        settings = PrivacySettings(drop=["user.name", "http.header.*"], hash="user.id", hash_key_file=file)
        signal = "traces" if isinstance(item, Span) else "logs"
        await scrubbed(intake := MemoryIntake(), settings).append(Export(tenant, signal, protobuf(item)))
        assert not any(value in intake.exports[0].body for value in (b"Ada", b"crumbs", b"u-1815"))
        return intake.items[0]

    return stored


async def test_named_attributes_go_from_spans_events_resources_and_log_records(stored):
    kept = await stored(span(attributes=PRIVATE, resource=PRIVATE, events=[Event("login", 1, PRIVATE)]))
    logged = await stored(record(attributes=PRIVATE))
    assert list(kept.attributes) == ["user.id", "kept"]
    assert kept.attributes == kept.resource == kept.events[0].attributes == logged.attributes
    assert kept.dropped_attributes == 0


async def test_a_name_reaches_into_maps(stored):
    kept = await stored(span(attributes={"user": [{"name": "Ada", "tier": "gold"}]}))
    assert kept.attributes == {"user": [{"tier": "gold"}]}


async def test_a_hash_depends_on_value_key_and_tenant_alone(stored):
    async def hashed(value, **options):
        return (await stored(span(attributes={"user.id": value}), **options)).attributes["user.id"]

    usual = await hashed("17")
    assert usual == await hashed(17) == await hashed(usual) == await hashed("17", key="k" * 32 + "\r\n")
    assert len({usual, await hashed("18"), await hashed("17", tenant="north"), await hashed("17", key="j" * 32)}) == 4
    assert await hashed("") == ""


async def test_hashing_needs_a_real_key(stored):
    with pytest.raises(ValidationError, match="needs hash_key_file"):
        PrivacySettings(hash=["user.id"])
    with pytest.raises(UnusableInput, match="16 characters or more"):
        await stored(span(), key="\n")
