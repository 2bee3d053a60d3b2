"""Putting one case to an OpenAI-compatible chat endpoint."""

import re
from typing import NamedTuple

import aiohttp
import msgspec
from msgspec import Struct

from seamwatch.config.scores import JudgeRules
from seamwatch.judge.questions import INSTRUCTIONS
from seamwatch.model.verdict import Outcome
from seamwatch.primitives.errors import Unavailable

_MAX_ANSWER_BYTES = 2**20
_VERDICT = re.compile(r'"verdict"\s*:\s*"(pass|fail|unknown)"', re.IGNORECASE)
_REASON = re.compile(r'"reason"\s*:\s*"((?:[^"\\]|\\.){0,300})')
_OUTCOMES: dict[str, Outcome] = {"pass": "pass", "fail": "fail", "unknown": "unknown"}


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message


class _Usage(Struct):
    total_tokens: int = 0


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class JudgeAnswer(NamedTuple):
    outcome: Outcome
    reason: str
    tokens: int


async def ask(http: aiohttp.ClientSession, rules: JudgeRules, case: str) -> JudgeAnswer:
    """Raises `Unavailable` for anything but a verdict. It sends no sampling settings, which some models refuse."""
    messages = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": case}]
    key = rules.api_key.get_secret_value().strip() if rules.api_key else ""
    try:
        async with http.post(
            f"{rules.endpoint}/chat/completions",
            json={"model": rules.model, "messages": messages},
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=aiohttp.ClientTimeout(total=rules.timeout),
            allow_redirects=False,
        ) as response:
            if response.status != 200:
                raise Unavailable(f"it answered with status {response.status}")
            completion = msgspec.json.decode(await _body(response), type=_Completion)
    except TimeoutError as error:
        raise Unavailable(f"it did not answer within {rules.timeout:g} s") from error
    except (aiohttp.ClientError, ValueError) as error:
        raise Unavailable(f"{type(error).__name__}: {error}") from error
    text = "".join(choice.message.content or "" for choice in completion.choices[:1])
    # The last, since a model may think aloud or wrap its answer in a code fence.
    if not (verdicts := _VERDICT.findall(text)):
        raise Unavailable("its answer held no verdict")
    tokens = max(completion.usage.total_tokens, 0) if completion.usage else 0
    return JudgeAnswer(_OUTCOMES[verdicts[-1].lower()], "".join(_REASON.findall(text)[-1:]), tokens)


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = b""
    async for chunk in response.content.iter_any():
        if len(body := body + chunk) > _MAX_ANSWER_BYTES:
            raise Unavailable("its answer is too long")
    return body
