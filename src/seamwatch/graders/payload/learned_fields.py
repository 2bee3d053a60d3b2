"""What each edge normally carries, learned from the handoffs themselves."""

from msgspec import Struct, field

from seamwatch.grading.learning import Habit, is_surely
from seamwatch.model.fact import Fate
from seamwatch.model.status import EdgeStatus, FieldStatus

_USUALLY = 0.5
_NEARLY_ALWAYS = 0.9
_INVARIABLY = 0.98
_PROOF = 25
"""So many times in a row show that something is so nearly always."""
_MEMORY = 1_000
"""Counts are halved at this many, so that a field that begins to arrive is soon expected."""


class FieldHabit(Struct, omit_defaults=True):
    source: str
    offered: int = 0
    """Handoffs before which the source gave a readable result."""
    seen: int = 0
    """Handoffs before which the field was in such a result."""
    arrived: int = 0
    altered: int = 0
    wanted: int = 0
    expected: bool = False
    """It usually arrives. This is never unlearned, or a lasting regression would become the norm."""
    dependable: bool = False
    """Its source nearly always has it. Never unlearned either."""
    invariable: bool = False
    """It is there and arrives so surely that one miss is news. Never unlearned either."""
    asked_for: bool = False
    """A prompt has named it, even if it no longer does."""
    name: str = ""
    """For a value from prose, the argument or key that it matches most often."""
    name_lead: int = 0
    is_mention: bool = False
    is_list: bool = False
    """It has had several values at once, which are alternatives."""
    is_demanded: bool = False
    """A prompt names it, and it has shown that the prompt means it, by nearly always arriving. Never unlearned."""
    intact: Habit = field(default_factory=Habit)
    """Whether nothing else stands in its place."""
    arrival: Habit = field(default_factory=Habit)
    """Whether it arrives when the sender has it and nothing has failed."""

    def note(self, fate: Fate | None, enough: int) -> None:
        """A fate of None means that the source was read and lacked the field."""
        self.offered += 1
        if fate:
            self.seen += 1
            if fate == "arrived":
                self.arrived += 1
            elif fate == "altered":
                self.altered += 1
        if self.seen >= enough:
            self.expected = self.expected or is_surely(self.arrived, self.seen, _USUALLY)
            is_kept = self.arrived >= _NEARLY_ALWAYS * self.offered
            self.is_demanded = self.is_demanded or (self.asked_for and is_kept and not self.is_list)
            # Absences that began to count late would look like a rise.
            is_in_time = self.seen < 2 * max(enough, _PROOF) or self.seen >= _INVARIABLY * self.offered
            self.dependable = self.dependable or (is_in_time and is_surely(self.seen, self.offered, _NEARLY_ALWAYS))
            self.invariable = self.invariable or is_surely(self.arrived, self.offered, _INVARIABLY)
        if self.offered >= _MEMORY and self.offered >= 4 * enough and self.seen >= 2 * enough:
            for count in ("offered", "seen", "arrived", "altered", "wanted"):
                setattr(self, count, getattr(self, count) // 2)

    def vote_for(self, name: str) -> None:
        """A running majority vote, which ends once the field is expected so that its series keeps one name."""
        if not self.expected:
            self.name = self.name if self.name_lead else name
            self.name_lead += 1 if name == self.name else -1

    def title(self, field: str) -> str:
        return f"{self.source}.{self.name}" if self.name else field


class EdgeHabits(Struct):
    sender: str
    receiver: str
    handoffs: int = 0
    readable: int = 0
    fields: dict[str, FieldHabit] = {}

    def least_useful(self) -> list[str]:
        """The fields that have never arrived and that nothing wants, the least seen first."""
        spare = [(habit.seen, name) for name, habit in self.fields.items() if not (habit.arrived or habit.wanted)]
        return [name for _, name in sorted(spare)]

    def status(self, enough: int) -> EdgeStatus:
        fields = [
            FieldStatus(
                field=habit.title(name),
                seen=habit.seen,
                arrived=habit.arrived,
                altered=habit.altered,
                expected=habit.expected,
                wanted=not habit.arrived and habit.wanted > _USUALLY * habit.seen,
            )
            for name, habit in self.fields.items()
            if habit.seen
        ]
        return EdgeStatus(
            sender=self.sender,
            receiver=self.receiver,
            handoffs=self.handoffs,
            readable=self.readable,
            still_needed=max(0, enough - self.readable),
            fields=fields,
        )


class LearnedContract(Struct):
    edges: dict[tuple[str, str], EdgeHabits] = {}
