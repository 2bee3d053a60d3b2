"""Running the graders, so that one which raises costs nothing but its own verdicts on that turn."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec import convert, msgpack, structs

from seamwatch.config.rules import GraderRules, Rules
from seamwatch.grading.api import AnyGrader, DecideContext, Grader, Nothing
from seamwatch.grading.learned_states import LearnedStates
from seamwatch.grading.view import TurnView
from seamwatch.model.grading import Grading
from seamwatch.model.status import EdgeStatus
from seamwatch.model.verdict import Verdict
from seamwatch.primitives.codec import pack, unpack

_Result = TypeVar("_Result")

OnError = Callable[[str, Exception], None]
"""Takes a grader's name and what it raised."""


class OutdatedEvidence(Exception):
    """Another version of the grader wrote it, and this one cannot read it."""


@dataclass
class CollectedEvidence:
    """From all graders, on one turn."""

    packed: dict[str, bytes] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)
    sample_keys: list[bytes] = field(default_factory=list)
    needs_sample: bool = False


class GraderRunner:
    """The graders that one set of rules leaves on, with their options."""

    def __init__(self, kinds: Iterable[type[AnyGrader]], rules: Rules, on_error: OnError) -> None:
        self.rules, self.on_error = rules, on_error
        wanted = ((kind, rules.graders.get(kind.name) or GraderRules()) for kind in kinds)
        made = (self._guarded(kind.name, _configured, kind, own) for kind, own in wanted if own.enabled)
        self.graders = [grader for grader in made if grader]

    def observe(self, view: TurnView, memories: dict[str, bytes], into: CollectedEvidence) -> Iterator[None]:
        """Yields before each grader, so that the stage can take several sessions through one grader together."""
        for grader in self.graders:
            yield
            self._guarded(grader.name, _collect, grader, grader.observe, view, memories, into)

    def conclude(self, view: TurnView, memories: dict[str, bytes]) -> CollectedEvidence:
        collected = CollectedEvidence()
        for grader in self.graders:
            if type(grader).conclude is not Grader.conclude:
                self._guarded(grader.name, _collect, grader, grader.conclude, view, memories, collected)
        return collected

    def decide(self, grading: Grading, learned: LearnedStates, context: DecideContext) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for grader in self.graders:
            if grader.name in grading.evidence:
                context.grader = grader.name
                verdicts += self._guarded(grader.name, _decide, grader, grading, learned, context) or ()
        return verdicts

    def edges(self, learned: LearnedStates) -> list[EdgeStatus]:
        return [edge for g in self.graders for edge in self._guarded(g.name, self._edges, g, learned) or ()]

    def _edges(self, grader: AnyGrader, learned: LearnedStates) -> list[EdgeStatus]:
        return grader.edges(learned.of(grader), self.rules)

    def _guarded(self, name: str, work: Callable[..., _Result], *arguments: Any) -> _Result | None:
        try:
            return work(*arguments)
        except MemoryError:
            raise
        except Exception as error:
            self.on_error(name, error)
            return None


def _configured(kind: type[AnyGrader], own: GraderRules) -> AnyGrader:
    # Not strict, since a value from the environment is text.
    return kind(convert(own.options, kind.Options, strict=False))


def _collect(
    grader: AnyGrader,
    look: Callable[[TurnView, Any], Any],
    view: TurnView,
    memories: dict[str, bytes],
    into: CollectedEvidence,
) -> None:
    if grader.memory_type is Nothing:
        evidence = look(view, Nothing())
    else:
        key = grader.name if grader.version == 1 else f"{grader.name} {grader.version}"
        memory = unpack(memories[key], grader.memory_type) if key in memories else grader.memory_type()
        evidence = look(view, memory)
        memories[key] = pack(memory)
    if evidence is not None:
        into.sample_keys.append(pack(grader.sample_key(evidence)))
        into.needs_sample |= grader.needs_sample(evidence)
        into.packed[grader.name] = pack(evidence)
        if grader.version != 1:
            into.versions[grader.name] = grader.version


def _decide(grader: AnyGrader, grading: Grading, learned: LearnedStates, context: DecideContext) -> list[Verdict]:
    packed, version = grading.evidence[grader.name], grading.grader_versions.get(grader.name, 1)
    if version == grader.version:
        evidence = unpack(packed, grader.evidence_type)
    elif (evidence := grader.migrate_evidence(version, msgpack.decode(packed))) is None:
        raise OutdatedEvidence(f"version {grader.version} cannot read the evidence of version {version}")
    # Through the stored form, so that a value of the wrong type fails here and not when the state is next loaded.
    verdicts = unpack(pack(list(grader.decide(evidence, learned.of(grader), context))), list[Verdict])
    declared = {dimension.name for dimension in grader.dimensions}
    for verdict in verdicts:
        if verdict.dimension not in declared:
            raise ValueError(f"it gave a verdict on `{verdict.dimension}`, which is not among its `dimensions`")
        structs.force_setattr(verdict, "grader", grader.name)
    return verdicts
