"""Short labels for long names, which keep what tells them apart."""

import re
from collections import Counter

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+|[\W_]")
_CUT = "…"


def labels(names: list[str], longest: int) -> list[str]:
    words = {name: _WORDS.findall(name) for name in names}
    sharing = Counter(word for own in words.values() for word in set(own))
    short = [name if len(name) <= longest else _shortened(words[name], sharing, longest) for name in names]
    alike, seen = Counter(short), Counter[str]()
    for at, label in enumerate(short):
        if alike[label] > 1:
            seen[label] += 1
            short[at] = f"{label[: longest - 3]} #{seen[label]}"
    return short


def _shortened(words: list[str], sharing: Counter[str], longest: int) -> str:
    """The words that most other names have too go first, and of those the ones nearest to its middle."""
    kept, label = list(words), "".join(words)
    telling = [at for at, word in enumerate(words) if word.isalnum()]
    for at in sorted(telling, key=lambda at: (-sharing[words[at]], abs(at - len(words) / 2)))[:-1]:
        kept[at] = _CUT
        if len(label := re.sub(rf"[\W_]*{_CUT}[\W_]*", _CUT, "".join(kept))) <= longest:
            return label
    return f"{label[: longest - 8]}{_CUT}{label[-7:]}"
