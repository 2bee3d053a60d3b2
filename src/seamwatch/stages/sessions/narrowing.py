"""Grading only the first visits of a turn that has too many."""

from msgspec import Struct, structs

from seamwatch.lineage.state import Lineage
from seamwatch.model.observation import Handoff, ModelCall, Observation, ToolCall, Visit
from seamwatch.model.session import Turn


class Narrowed(Struct):
    turn: Turn
    left_out: list[Observation]

    def note_in(self, lineage: Lineage) -> None:
        """So that later turns know who ran last, and whose values they may not have seen."""
        visits = [seen for seen in self.left_out if type(seen) is Visit]
        tools = (seen.tool for seen in self.left_out if type(seen) is ToolCall)
        for source in dict.fromkeys([*(visit.agent for visit in visits), *tools]):
            lineage.note_incomplete(source)
        lineage.visits += [visit for visit in visits if not visit.caller][-1:]


def narrow(turn: Turn, most: int) -> Narrowed | None:
    """Keep the first `most` delegates, and as many other visits. None if there are no more."""
    if len(visits := turn.all(Visit)) <= most:
        return None
    gone = [visit for visit in visits if visit.caller][most:] + [visit for visit in visits if not visit.caller][most:]
    if not (ids := {visit.span_id for visit in gone}):
        return None
    since = min(visit.start for visit in gone)
    handoffs = [handoff for handoff in turn.all(Handoff) if handoff.kind == "transfer"]
    # What is handed on from then may come from a visit that is left out, and what goes to one is no answer.
    unsure = {handoff.receiver_visit for handoff in handoffs if handoff.start >= since}
    unsure |= {handoff.sender_visit for handoff in handoffs if handoff.receiver_visit in ids}
    kept, left_out = list[Observation](), list[Observation]()
    for seen in turn.observations:
        if not ids.isdisjoint(own := _visits_of(seen)):
            left_out.append(seen)
        elif isinstance(seen, Visit | ModelCall) and own[0] in unsure:
            kept.append(structs.replace(seen, partial=True))
        else:
            kept.append(seen)
    return Narrowed(structs.replace(turn, observations=kept, whole=False), left_out)


def _visits_of(seen: Observation) -> tuple[str, ...]:
    if isinstance(seen, Handoff):
        return seen.sender_visit, seen.receiver_visit
    if isinstance(seen, ModelCall | ToolCall):
        return (seen.visit,)
    return (seen.span_id,) if isinstance(seen, Visit) else ()
