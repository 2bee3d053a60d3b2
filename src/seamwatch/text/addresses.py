"""Links, paths, e-mail addresses and code identifiers. Each is one value, whatever numbers and words it holds."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

IdSort = Literal["id", "time", "link", "path", "email", "version", "symbol"]

_PART = r"a-z0-9_.+~@/\\\xe0-\u024f\u0400-\u04ff-"
_ANCHOR = re.compile(
    r"""[/\\@_.:](?:(?<=[/\\@])|(?<=_)(?![a-z\d_]{0,64}+["']:)|(?<=\.)[a-z_]|(?<=\w:):[a-z_])"""
    rf"(?:[{_PART}]++|::(?=[a-z_]))*+",
    re.ASCII,
)
"""From the first mark in a word to its end. A key in quotes is a label, and no value."""
_RUN_BEFORE = re.compile(f"[{_PART}]++")
_SCHEME = re.compile(r"[a-z][a-z\d+]{1,15}:$")
_LINK = re.compile(r"""(?:[^\s<>"'`|\\^{}()\[\]\u2010-\u206f\u3000-\u9fff\uac00-\uffef]++|\([\w%-]{1,80}\))++""")
_EMAIL = re.compile(r"[\w.+-]++@[\w-]++(?:\.[\w-]++)++")
_HOST = re.compile(r"www\.|(?:[a-z\d-]++\.){1,8}(?:com|org|net|io|dev|gov|edu|ai|co)(?:\.[a-z]{2})?(?:/|$)")
_FILE = re.compile(
    r"\w\.(?:py|ipynb|[jt]sx?|go|rs|rb|java|kt|cs|cpp|[ch]|php|sh|sql|tf|html?|css|md|rst|txt|log|jsonl?|ya?ml|toml|xml"
    r"|ini|cfg|conf|env|lock|[ct]sv|parquet|pdf|docx?|xlsx?|pptx?|png|jpe?g|gif|svg|mp[34]|wav|zip|gz|tar)$"
)
_ROOTED = re.compile(r"(?:~|\.\.?)/[\w.]|/[\w.-]++/[\w.]")
_BRANCH = re.compile(r"[a-z]{2,}+/(?:v?\d++\.[\dx]|[a-z]++-\d|\d++-[a-z]|[a-z]++(?:-\w++){2})")
_SEGMENTS = re.compile(r"(?![a-z]++[-_]?\d\d)[a-z][\w.-]{2,}+(?:/[\w.-]{2,}+)++")
_SYMBOL = re.compile(r"_*+[a-z][a-z\d]*+(?:(?:_++|\._*+|::_*+)[a-z\d]++)++_*+")
_NUMBERED = re.compile(r"_\d|\d[a-z]*+$|\d{3}")
_ABBREVIATION = re.compile(r"(?:[a-z]{1,2}\.)++[a-z]|[a-z]++\.\d.*")
_CALL_ID = re.compile(r"(?:toolu|tooluse)_[\w-]+|call_(?:(?=[\w-]*?\d)(?=[\d_-]*+[a-z])[\w-]{6,}|[a-z]{20,})")
_VERSION = re.compile(r"\d+\.\d")
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_SEPARATORS = re.compile(r"\\+")
_LONGEST_KEPT = 128
_QUOTES = ("`", '"', "'", "")


def find_addresses(flat: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """The start, end and readings of each. The id of a tool call has no readings, since it is nobody's value."""
    end, backwards, size = 0, "", len(flat)
    while anchor := _ANCHOR.search(flat, end):
        at, backwards = anchor.start(), backwards or flat[::-1]
        if flat[at] == "/" and flat.startswith("://", at - 1) and (link := _link(flat, end, at)):
            yield link
            end = link[1]
            continue
        lead = _RUN_BEFORE.match(backwards, size - at, size - end)
        start, end = size - lead.end() if lead else at, anchor.end()
        run, before = flat[start:end], flat[start - 1 : start]
        is_set_off = before in _QUOTES and flat[end : end + 1] == before
        is_counted = flat[start - 2 : start - 1].isdigit()
        if found := (_read_short if len(run) <= _LONGEST_KEPT else _read)(run, is_set_off, is_counted):
            yield start + found[0], start + found[1], found[2]


def _read(run: str, is_set_off: bool, is_counted: bool) -> tuple[int, int, tuple[str, ...]] | None:
    text = run.lstrip("-+")
    start, text = len(run) - len(text), text.rstrip(".-+\\")
    if is_call_id(text):
        return start, start + len(text), ()
    readings = _readings(text, is_set_off, is_counted)
    return (start, start + len(text), readings) if readings else None


_read_short = lru_cache(maxsize=4_096)(_read)


def _link(flat: str, earliest: int, at: int) -> tuple[int, int, tuple[str, ...]] | None:
    if not (scheme := _SCHEME.search(flat, max(earliest, at - 17), at)) or not (rest := _LINK.match(flat, at)):
        return None
    text = scheme[0] + rest[0].rstrip(".,;:!?*_")
    link = text.rstrip("/")
    return scheme.start(), scheme.start() + len(text), (link, without_scheme(link))


def without_scheme(link: str) -> str:
    return link.split("://", 1)[-1].removeprefix("www.")


def _readings(text: str, is_set_off: bool, is_counted: bool) -> tuple[str, ...]:
    if "@" in text and _EMAIL.fullmatch(text):
        return (text.strip("_"),)
    if "." in text and _HOST.match(text):
        return (without_scheme(text.rstrip("/")),)
    path = _SEPARATORS.sub("/", text) if "\\" in text else text
    if ("." in text and _FILE.search(text)) or ("/" in path and _is_a_path(path, is_set_off, is_counted)):
        return (path.removeprefix("./").rstrip("/"),)
    if _SYMBOL.fullmatch(text) and not _ABBREVIATION.fullmatch(text):
        symbol = text.strip("_")
        # `card_4421` is an id like `card-4421`.
        return (symbol,) if "." in symbol or ":" in symbol or not _NUMBERED.search(symbol) else ()
    return ()


def _is_a_path(text: str, is_set_off: bool, is_counted: bool) -> bool:
    """A slash also means "or" and "per", so it takes more than that."""
    if _ROOTED.match(text):
        return True
    if _BRANCH.match(text):
        return not is_counted  # "5 mg/2.5 ml"
    return bool(_SEGMENTS.fullmatch(text.rstrip("/"))) and (is_set_off or "_" in text or text.endswith("/"))


def is_call_id(flat: str) -> bool:
    return bool(_CALL_ID.fullmatch(flat))


def sort_of_id(reading: str) -> IdSort:
    if reading.isalnum():
        return "id"
    if "://" in reading or _HOST.match(reading):
        return "link"
    if "/" in reading or _FILE.search(reading):
        return "path"
    if "@" in reading:
        return "email"
    if not reading[:1].isdigit():
        return "symbol"
    if ":" in reading:
        return "time"
    return "version" if _VERSION.match(reading) and not _IP_ADDRESS.fullmatch(reading) else "id"
