"""What a tool's working results show of it: whether it changes anything, and what such a result looks like."""

from msgspec import Struct

from seamwatch.grading.learning import marks
from seamwatch.lineage.activity import Action
from seamwatch.primitives.bounded import keep_latest
from seamwatch.text.english import content_words, only_reads
from seamwatch.text.parsed import read
from seamwatch.text.words import phrase

_LONGEST_RECEIPT, _MOST_NEW_VALUES = 400, 3
_STATUS_KEYS = frozenset({"status", "ok", "success", "outcome", "result"})
_TELLING, _MEMORY = 10, 200
_MOST = 0.7
_MOST_WORDS = 64
_NEW_FORMAT, _LONGEST_COUNT = 2, 5


class ResultSigns(Struct, array_like=True):
    """One result, without its text."""

    tool: str
    read_only: bool | None
    """Its MCP annotation."""
    informs: bool
    """It is long, or has several values that the call did not give."""
    has_status: bool
    has_new_id: bool
    looks_failed: bool
    words: list[int]
    """For one that does not inform, the marks of the words that the call did not give."""


def signs_of(action: Action) -> ResultSigns:
    call, result, given = action.call, read(action.call.result or ""), read(action.call.arguments or "")
    is_long = len(result.text) > len(given.text) + _LONGEST_RECEIPT
    echoes = {cell.value for cell in given.cells}
    news = [cell for cell in result.cells if cell.value not in echoes] if not is_long else []
    if is_long or sum(cell.value.kind != "id" for cell in news) > _MOST_NEW_VALUES or result.kind in ("code", "list"):
        return ResultSigns(call.tool, call.read_only, True, False, False, False, [])
    own = given.vocabulary
    words = marks(word for word in content_words(result.mentions.wording or result.mentions.flat) if word not in own)
    has_status = any(phrase(cell.path) in _STATUS_KEYS for cell in news)
    has_new_id = any(
        cell.value.kind == "id" or (len(cell.value.canonical) > _LONGEST_COUNT and cell.value.canonical.isdigit())
        for cell in news
    )
    return ResultSigns(call.tool, call.read_only, False, has_status, has_new_id, action.looks_failed, words)


class ToolProfile(Struct, array_like=True):
    results: int = 0
    informing: int = 0
    receipts: int = 0
    """Results with a status, in none but the usual words."""
    words: dict[int, int] = {}
    odd_in_a_row: int = 0
    is_action: bool = False
    """What `changes` said of its latest result."""

    @property
    def is_known(self) -> bool:
        return self.results >= _TELLING and self.receipts >= _MOST * self.results

    def changes(self, signs: ResultSigns) -> bool:
        """An action acknowledges, and a look-up informs. Until that shows, the name has to do."""
        if signs.read_only is not None:
            return not signs.read_only
        if self.results >= _TELLING and self.informing >= _MOST * self.results:
            return False
        return self.is_known or not only_reads(signs.tool)

    def is_unusual(self, signs: ResultSigns, enough: int) -> bool:
        """A result with few of the words that most others have. After a change of format, all are so."""
        return self.results >= enough // 2 and self.odd_in_a_row < _NEW_FORMAT and self._lacks_usual_words(signs)

    def _lacks_usual_words(self, signs: ResultSigns) -> bool:
        usual = {word for word, count in self.words.items() if count >= _MOST * self.results}
        has_new_words = any(self.words.get(word, 0) < self.results / 4 for word in signs.words)
        lacking = len(usual.difference(signs.words))
        return has_new_words and lacking * (4 if signs.looks_failed else 2) > len(usual)

    def note(self, signs: ResultSigns) -> None:
        is_odd = self._lacks_usual_words(signs)
        self.odd_in_a_row = self.odd_in_a_row + 1 if is_odd and not signs.looks_failed else 0
        is_alike = all(2 * self.words.get(word, 0) >= self.results for word in signs.words)
        self.is_action = self.changes(signs)
        self.results += 1
        self.informing += signs.informs
        self.receipts += signs.has_status and is_alike
        for word in signs.words:
            self.words[word] = self.words.pop(word, 0) + 1
        keep_latest(self.words, _MOST_WORDS)
        if self.results >= _MEMORY:
            self.results, self.informing, self.receipts = self.results // 2, self.informing // 2, self.receipts // 2
            self.words = {word: count // 2 for word, count in self.words.items() if count > 1}
