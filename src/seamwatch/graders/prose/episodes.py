"""Cutting a session into episodes: what one agent had been told, beside what it then told one listener."""

from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct

from seamwatch.grading.verdicts import Moment, Place
from seamwatch.grading.view import TurnView
from seamwatch.lineage.activity import Action, Utterance
from seamwatch.lineage.crossings import Crossing
from seamwatch.lineage.quotes import quote
from seamwatch.lineage.turns import entries
from seamwatch.model.fact import USER
from seamwatch.model.limits import LONG_MESSAGE, LONG_SESSION
from seamwatch.model.observation import Visit
from seamwatch.model.verdict import Quote
from seamwatch.primitives.bounded import keep_latest
from seamwatch.text.clauses import MOST_CLAUSES
from seamwatch.text.parsed import Text, read
from seamwatch.text.words import asks_something

_MOST_HEARD, _MOST_MINDS = 80, 8
_LONGEST_QUOTE, _TELLING = 160, 24


class Heard(Struct, array_like=True, gc=False):
    """One clause that an agent was given."""

    number: int
    source: str
    span_id: str
    text: str
    """Empty for a label, or for little more than a value, which is followed as one."""
    words: list[int]
    figures: list[int]


class Episode(Struct, array_like=True):
    """All that an agent told another in one turn, or told the user until it had no more to ask."""

    listener: str
    at: Place
    quote: Quote
    heard: list[Heard] = []
    said: list[list[int]] = []
    """The words of each clause."""
    figures: list[int] = []
    is_void: bool = False
    """Nothing can be concluded from it, since content is missing or the history went along."""
    awaits_answer: bool = False
    is_troubled: bool = False
    """A call has failed, and that is all that is owed."""


class Mind(Struct, array_like=True):
    """What one agent has heard. A delegate starts afresh at each visit."""

    heard: list[Heard] = []
    count: int = 0
    told: dict[str, int] = {}
    """By listener, what `count` was when it last spoke to them."""

    def hear(self, source: str, span_id: str, text: Text) -> None:
        new = []
        for clause in text.unlisted_clauses:
            self.count += 1
            quoted = clause.text[:_LONGEST_QUOTE] if clause.is_statement else ""
            new.append(Heard(self.count, source, span_id, quoted, _marks(clause.words), _marks(clause.figures)))
        if source == USER:
            self.heard = [old for old in self.heard if old.source != USER or not _is_revisited(old, new)]
        self.heard = _latest(self.heard + new)

    def news_for(self, listener: str) -> list[Heard]:
        """Nobody is owed their own words back."""
        since, self.told[listener] = self.told.get(listener, 0), self.count
        return [heard for heard in self.heard if heard.number > since and heard.source != listener]


class Conversation(Struct, array_like=True):
    minds: dict[str, Mind] = {}
    waiting: dict[str, Episode] = {}
    """By agent. While it is still asking the user something, it may yet say the rest."""


def mark(word: str) -> int:
    """A small number that stands for many words, so it can be counted and not read back."""
    return crc32(word.encode(errors="replace")) & 0xFFFFF


def episodes(view: TurnView, memory: Conversation) -> list[Episode]:
    """Those that this turn completes. One in which nothing was heard shows what is said regardless."""
    turn = _TurnEpisodes(view, memory)
    for visit in entries(view.turn)[-1:] if view.activity.request else ():
        turn.hear_request(visit)
    activity = view.activity
    steps: list[Crossing | Action | Utterance] = [*activity.crossings, *activity.actions, *activity.utterances]
    for step in sorted(steps, key=_time):
        if isinstance(step, Crossing):
            turn.cross(step)
        elif isinstance(step, Action):
            turn.act(step)
        else:
            turn.say(step)
    memory.waiting = {name: episode for (name, _), episode in turn.open.items() if episode.awaits_answer}
    activity.note_limit(LONG_SESSION, keep_latest(memory.minds, _MOST_MINDS))
    keep_latest(memory.waiting, _MOST_MINDS)
    return [episode for episode in turn.open.values() if not (episode.awaits_answer or episode.is_void)]


class _TurnEpisodes:
    def __init__(self, view: TurnView, memory: Conversation) -> None:
        self._view, self._minds = view, memory.minds
        self._delegates: dict[str, Mind] = {}
        self._failing: dict[str, str] = {}
        """By tool or agent, the span of its last attempt if that failed."""
        self.open = {(agent, USER): episode for agent, episode in memory.waiting.items()}

    def hear_request(self, visit: Visit) -> None:
        self._mind(visit).hear(USER, visit.span_id, read(self._view.activity.request or ""))

    def cross(self, crossing: Crossing) -> None:
        handoff, visits = crossing.handoff, self._view.visits
        sender, receiver = visits.get(handoff.sender_visit), visits.get(handoff.receiver_visit)
        if sender and sender.failure:
            self._failing[sender.agent] = sender.span_id
        if handoff.kind == "transfer":
            self.open.pop((handoff.sender, USER), None)  # the rest is for the receiver to say
        if receiver and handoff.kind != "return" and self._view.activity.request in (crossing.messages or ()):
            self.hear_request(receiver)

    def act(self, action: Action) -> None:
        call, mind = action.call, self._mind(action.visit)
        if call.tool in self._failing:
            # Only the last attempt counts.
            mind.heard = [heard for heard in mind.heard if heard.span_id != self._failing[call.tool]]
            del self._failing[call.tool]
        if action.trouble is not None:
            self._failing[call.tool] = call.span_id
        mind.hear(call.tool, call.span_id, action.findings if call.result else read(action.trouble or ""))

    def say(self, said: Utterance) -> None:
        view, speaker, crossing, text = self._view, said.speaker, said.crossing, self._view.as_delivered(said)
        self._failing.pop(speaker.agent, None)
        key = speaker.span_id if speaker.caller else speaker.agent, said.listener
        at, quoted = view.place_of_words(said, Moment.DURING), quote(text.text, speaker.agent, speaker.span_id)
        episode = self.open.setdefault(key, Episode(said.listener, at, quoted))
        episode.at, episode.quote = at, quoted
        news = self._mind(speaker).news_for(said.listener)
        view.activity.note_limit(LONG_SESSION, len(episode.heard) + len(news) >= _MOST_HEARD)
        episode.heard = _latest(episode.heard + news)
        if self._failing:
            episode.is_troubled = True
            episode.heard = [heard for heard in episode.heard if heard.span_id in self._failing.values()]
        episode.said += [_marks(clause.words) for clause in text.clauses]
        episode.figures += _marks(figure for clause in text.clauses for figure in clause.figures)
        is_too_long = len(text.clauses) >= MOST_CLAUSES or len(episode.said) > 2 * MOST_CLAUSES
        view.activity.note_limit(LONG_MESSAGE, is_too_long)
        is_partial = not view.turn.whole or speaker.partial or (crossing is not None and crossing.partial)
        episode.is_void |= is_too_long or is_partial or _shows_history(said, news)
        episode.awaits_answer = not crossing and not episode.is_void and (speaker.paused or asks_something(text.text))
        if not crossing and view.activity.actions and not episode.awaits_answer:
            self._mind(speaker).heard.clear()  # the errand is done
        if crossing and (hearer := view.visits.get(crossing.handoff.receiver_visit)):
            self._mind(hearer).hear(speaker.agent, speaker.span_id, text)

    def _mind(self, visit: Visit) -> Mind:
        if visit.caller:
            return self._delegates.setdefault(visit.span_id, Mind())
        self._minds[visit.agent] = self._minds.pop(visit.agent, Mind())
        return self._minds[visit.agent]


def _time(step: Crossing | Action | Utterance) -> int:
    if isinstance(step, Crossing):
        return step.handoff.start
    return step.call.end if isinstance(step, Action) else step.time


def _marks(words: Iterable[str]) -> list[int]:
    return sorted(set(map(mark, words)))


def _latest(heard: list[Heard]) -> list[Heard]:
    """Half of the room is kept for the user's: they come first, and one long result would push them out."""
    if len(heard) <= _MOST_HEARD:
        return heard
    users = [each for each in heard if each.source == USER][-(_MOST_HEARD // 2) :]
    others = [each for each in heard if each.source != USER][len(users) - _MOST_HEARD :]
    return sorted(users + others, key=lambda each: each.number)


def _is_revisited(old: Heard, new: list[Heard]) -> bool:
    """The user speaks of the same thing again, and may have taken it back."""
    words = set(old.words)
    return any(len(words.intersection(each.words)) >= max(2, len(words) / 2) for each in new)


def _shows_history(said: Utterance, news: list[Heard]) -> bool:
    """Whether the listener can read the speaker's sources for itself."""
    if not (crossing := said.crossing):
        return False
    if crossing.messages is None:
        return True
    rest = [text.replace(said.text.text, "") for text in (*crossing.messages, crossing.prompt)]
    return any(heard.text in text for heard in news if len(heard.text) >= _TELLING for text in rest)
