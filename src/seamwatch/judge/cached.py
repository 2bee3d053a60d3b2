"""Asking an endpoint for a command that reads files. Its replies are kept on disk, so that a second run is free."""

import asyncio
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

import aiohttp
import msgspec
from msgspec import Struct, structs
from platformdirs import user_cache_path

from seamwatch.config.rules import Rules
from seamwatch.judge.answers import answer, no_answer
from seamwatch.judge.completions import Reply
from seamwatch.judge.endpoint import Endpoint, Hearing
from seamwatch.judge.request import Case
from seamwatch.model.judge import Answer, Question
from seamwatch.primitives.errors import Unavailable
from seamwatch.primitives.phrases import many
from seamwatch.redaction import redact

_MOST_ENTRIES = 20_000
_ERRORS_IN_A_ROW = 8
_SHOWN_TROUBLES = 3
_OWN_FILE = re.compile(r"[0-9a-f]{64}|tmp\w{8}")
"""A reply, or the draft of one. Anything else in the folder is somebody's, and may be this run's input."""


class _Entry(Struct):
    room: int
    text: str


def cache_folder() -> Path:
    return user_cache_path("seamwatch") / "judge"


class CachedJudge:
    is_by_file = False

    def __init__(self, rules: Rules, folder: Path, *, may_call: bool = True) -> None:
        self._rules, self._folder, self._may_call = rules, folder, may_call
        self._troubles: Counter[str] = Counter()
        self._errors_in_a_row = 0
        self._at_once: int | None = None
        self._unwritable = ""
        self._prune()

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        return asyncio.run(self._answer_all([Case.of(question, self._rules) for question in questions]))

    def warnings(self) -> Iterator[str]:
        for trouble, count in self._troubles.most_common(_SHOWN_TROUBLES):
            yield f"the judge's endpoint gave no verdict on {many(count, 'session')}: {trouble}"
        if self._errors_in_a_row >= _ERRORS_IN_A_ROW:
            yield f"after {self._errors_in_a_row} errors in a row, the judge was asked no more"
        if self._unwritable:
            yield f"the judge's answers cannot be cached in {self._folder}: {self._unwritable}"

    async def _answer_all(self, cases: list[Case]) -> list[Answer]:
        answers: list[Answer] = []
        async with aiohttp.ClientSession(trust_env=True) as http:
            endpoint = Endpoint(http)
            endpoint.at_once = self._at_once or endpoint.at_once
            while together := cases[len(answers) : len(answers) + endpoint.at_once]:
                answers += await asyncio.gather(*(self._answer(case, endpoint) for case in together))
            self._at_once = endpoint.at_once
        return answers

    async def _answer(self, case: Case, endpoint: Endpoint) -> Answer:
        file = self._file(case)
        if file and (cached := self._recall(case, file)):
            return cached
        if not self._may_call or self._errors_in_a_row >= _ERRORS_IN_A_ROW:
            return no_answer(case, "unanswered", self._rules)
        given, hearing = await endpoint.hear(case, self._rules)
        if hearing.trouble:
            self._troubles[hearing.trouble] += 1
        elif file and given.calls:
            self._keep(hearing, file)
        self._errors_in_a_row = self._errors_in_a_row + 1 if given.result == "error" else 0
        return given

    def _file(self, case: Case) -> Path | None:
        judge = self._rules.judge
        request = case.request(judge.max_characters)
        return request and self._folder / sha256(f"{judge.endpoint}\0{judge.model}\0{request.id}".encode()).hexdigest()

    def _recall(self, case: Case, file: Path) -> Answer | None:
        try:
            entry = msgspec.json.decode(file.read_bytes(), type=_Entry)
            request = case.request(entry.room)
            return request and structs.replace(answer(request, Reply(entry.text), self._rules), is_cached=True)
        except (OSError, UnicodeError, msgspec.DecodeError, Unavailable):
            return None

    def _keep(self, hearing: Hearing, file: Path) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(msgspec.json.encode(_Entry(hearing.room, redact(hearing.reply.text))))
            Path(draft.name).replace(file)
        except OSError as error:
            self._unwritable = error.strerror or str(error)

    def _prune(self) -> None:
        """Replies quote sessions, so they are kept no longer than samples are."""
        horizon = time.time() - self._rules.retention.samples
        try:
            with os.scandir(self._folder) as entries:
                own = (entry for entry in entries if _OWN_FILE.fullmatch(entry.name))
                dated = sorted(((entry.stat().st_mtime, entry.path) for entry in own), reverse=True)
            for rank, (written, path) in enumerate(dated):
                if written < horizon or rank >= _MOST_ENTRIES:
                    Path(path).unlink(missing_ok=True)
        except OSError:
            pass  # there is no cache yet, or another run is pruning it
