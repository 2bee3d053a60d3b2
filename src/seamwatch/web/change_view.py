"""All that is shown of one change, on its page and in the API alike."""

from msgspec import Struct, structs

from seamwatch.model.change import Change
from seamwatch.model.incident import Incident
from seamwatch.model.session import PipelineKey
from seamwatch.model.status import PipelineStatus
from seamwatch.web.queries import NotFound


class ChangeView(Struct, kw_only=True):
    pipeline: PipelineKey
    change: Change
    incident: Incident | None
    """The one that is put down to it, or suspects it."""
    others: list[Change]
    """The pipeline's other changes, the latest first."""


def change_view(change_id: str, pipelines: list[PipelineStatus]) -> ChangeView:
    for pipeline in pipelines:
        if change := next((change for change in pipeline.changes if change.id == change_id), None):
            incident = next((i for i in pipeline.incidents if change.effect and i.id == change.effect.incident), None)
            return ChangeView(
                pipeline=pipeline.key,
                change=change,
                incident=incident and structs.replace(incident, affected=[], trend=[]),
                others=[other for other in reversed(pipeline.changes) if other is not change],
            )
    why = "A pipeline lists its latest 50, for `retention.history`. An incident keeps its own copy of its cause."
    raise NotFound(f"No change has the id {change_id[:40]!r}", why)
