"""Why a session, or its text, is not to be had."""

from seamwatch.model.kept import ArchiveStatus, TextState
from seamwatch.primitives.phrases import many

WITHOUT_TEXT: dict[TextState, str] = {
    "not_sent": "Its text was not kept: the pipeline had more sessions than `retention.texts_per_hour`, or this one "
    "was larger than `limits.sample_bytes`.",
    "made_room": "Its text has made room for others, within `retention.session_bytes`.",
    "gone": "It is no longer kept.",
}


def why_not_kept(archive: ArchiveStatus) -> str:
    reasons = ["A session shows some seconds after its trace's root span arrives, if an agent ran in it."]
    if archive.is_behind:
        reasons.insert(0, "This server is still reading the sessions from Kafka: try again shortly.")
    if archive.trouble:
        reasons.insert(0, f"At present {archive.trouble}.")
    if archive.oldest:
        held = f"{many(archive.sessions, 'session')} {'is' if archive.sessions == 1 else 'are'} kept"
        reasons.append(f"{held}, the oldest from {archive.oldest:%b %d %H:%M} UTC, each for `retention.samples`.")
    else:
        reasons.append("None is kept so far.")
    if archive.removed:
        reasons.append(f"{archive.removed:,} went sooner, to stay within `retention.session_bytes`.")
    return " ".join(reasons)
