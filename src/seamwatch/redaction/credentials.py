"""Where the value after a label such as `password:` begins and ends, among quotes, brackets and punctuation."""

import re

_SHORTEST = 4
_PAIRS = {"(": ")", "[": "]", "{": "}", "<": ">", "`": "`", "*": "*"}
_OPENERS = {closer: opener for opener, closer in _PAIRS.items() if closer != opener}
_PUNCTUATION = ".,;:|`&"

_QUOTED = re.compile(
    r"""((?:\\(?:\\\\)*+)?+)(["'])(?![,:}\]][ ,{}\[\]]{0,16}+\\*+["'])"""
    r"""(?P<value>(?:\1\1\\[\\"']|(?!\1\2)(?:[^"\n]|"(?![,:}\]]))|\1(?:(?<![ ,:{\[])"|')(?=\w)){4,256}+)\1\2(?!\w)"""
)
"""Within JSON within JSON, the closing quote is the one with as many backslashes as the opening one."""
_TYPESET = re.compile(r"""[`“\u2018«„「] ?(?P<value>(?:[^`”’»“」"\\\n]|’(?=\w)){4,256}?) ?[`”’»“」](?!\w)""")
_LEAD = re.compile(r"""(?:\\*+["']|\\++n|[`“\u2018«„「])*+""")
_BRACKETED = re.compile(
    r"[\[{<](?![A-Za-z_]++(?<=_)\d++\W)(?=\d*+[A-Za-z])(?P<value>(?=[^\d\]}>]{0,64}+\d)[\w~+/=!-]{4,}+)[\]}>]"
)
"""Not a list in JSON, nor a placeholder such as `[REDACTED]` or `<KEY_1>`."""
_PLACEHOLDER = re.compile(r"<\w++>(?!\w)|\$\{")
_ENDS = r"""\s"'\\“”\u2018’«»—…\u3001\u3002\u300c-\u3011\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f"""
_GOES_ON = r"(?![,;&](?:amp;)?(?:[A-Za-z_][\w.-]{0,32}+(?: [A-Z]\w{0,16}+){0,2}=|[A-Za-z_]{2,32}+:)|</\w|<br ?/?>)"
"""Not the next pair of a query or a connection string, nor a tag."""
_KEY = re.compile(rf"(?:{_GOES_ON}[^{_ENDS},&{{}}\[\]]|\\++/)++")
_PASSWORD = re.compile(
    rf"""(?![,&{{}}\[\]])(?:{_GOES_ON}[^{_ENDS}]|(?<![,:;=+(\[{{])\\*+["'’](?=\w)|\\++(?![nrtu"']))++"""
)
"""A key has few kinds of character, but a password may have any."""
_ESCAPE = re.compile(r"""\\++([n"'/]?)""")


def value_at(text: str, at: int, *, is_key: bool, is_in_record: bool) -> tuple[int, int] | None:
    """`is_in_record` if the label was in quotes. A value without them is then a number or a constant."""
    if quoted := _QUOTED.match(text, at) or _TYPESET.match(text, at) or _BRACKETED.match(text, at):
        return quoted.span("value")
    start = lead.end() if (lead := _LEAD.match(text, at)) else at
    bare = (_KEY if is_key or (is_in_record and start == at) else _PASSWORD).match(text, start)
    if not bare or len(bare[0]) < _SHORTEST or _PLACEHOLDER.match(text, start):
        return None
    first, last = _trimmed(bare[0], _PUNCTUATION + "!?*" * is_key)
    return (start + first, start + last) if first < last else None


def one_spelling(value: str) -> str:
    """Without its escapes, and without an end that would be taken for punctuation if it had no quotes."""
    if "\\" in value:
        value = _ESCAPE.sub(lambda escape: {"n": "\n", "": "\\"}.get(escape[1], escape[1]), value)
    first, last = _trimmed(value, _PUNCTUATION)
    return value if first or not last else value[:last]


def _trimmed(value: str, punctuation: str) -> tuple[int, int]:
    """A closing bracket is the value's own if the value opened it."""
    first, last = 0, len(value)
    if value[-1].isalnum():
        return first, last
    unopened = {closer: value.count(closer) - value.count(opener) for closer, opener in _OPENERS.items()}
    while first < last:
        end = value[last - 1]
        if last - first > 1 and _PAIRS.get(value[first]) == end and unopened.get(end, 0) <= 0:
            first += 1
        elif unopened.get(end, 0) > 0:
            unopened[end] -= 1
        elif value.endswith("**", first, last):
            last -= 1
        elif end not in punctuation:
            break
        last -= 1
    return first, last
