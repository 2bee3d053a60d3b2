"""A large map that expires from its old end, and is cheap to snapshot often."""

from collections.abc import Mapping

from seamwatch.model.stored import pack, unpack

_PAGE_ENTRIES = 500
_PAGE_BYTES = 256 * 2**10

_Page = dict[str, tuple[float, bytes]]


class Recent:
    """Entries are paged in the order that they were put, so most pages never change between two snapshots."""

    def __init__(self, name: str) -> None:
        self._prefix = f"{name}/"
        self._pages: dict[int, _Page] = {}
        self._page_of: dict[str, int] = {}
        self._newest = 0
        self._dirty: set[int] = set()

    def __len__(self) -> int:
        return len(self._page_of)

    def get(self, key: str) -> bytes | None:
        return self._pages[self._page_of[key]][key][1] if key in self._page_of else None

    def put(self, key: str, value: bytes, now: float) -> None:
        self.pop(key)
        page = self._pages.get(self._newest, {})
        if len(page) >= _PAGE_ENTRIES or len(page) * len(value) > _PAGE_BYTES:
            self._newest += 1
        self._pages.setdefault(self._newest, {})[key] = (now, value)
        self._page_of[key] = self._newest
        self._dirty.add(self._newest)

    def pop(self, key: str) -> bytes | None:
        if (number := self._page_of.pop(key, None)) is None:
            return None
        value = self._pages[number].pop(key)[1]
        if not self._pages[number]:
            del self._pages[number]
        self._dirty.add(number)
        return value

    def oldest(self, put_by: float = float("inf")) -> str | None:
        """The key that was put longest ago, unless that was after `put_by`."""
        for page in self._pages.values():
            for key, (put_at, _) in page.items():
                return key if put_at <= put_by else None
        return None

    def forget(self, put_by: float, keep_at_most: int) -> int:
        """Drop the old and the surplus. Gives the size of the surplus."""
        while (key := self.oldest(put_by)) is not None:
            self.pop(key)
        surplus = max(0, len(self) - keep_at_most)
        for _ in range(surplus):
            self.pop(self.oldest() or "")
        return surplus

    def save(self) -> dict[str, bytes | None]:
        dirty, self._dirty = sorted(self._dirty), set()
        return {f"{self._prefix}{n}": pack(self._pages[n]) if n in self._pages else None for n in dirty}

    def load(self, parts: Mapping[str, bytes]) -> None:
        for number in sorted(int(name.removeprefix(self._prefix)) for name in parts if name.startswith(self._prefix)):
            self._pages[number] = unpack(parts[f"{self._prefix}{number}"], _Page)
            self._page_of |= dict.fromkeys(self._pages[number], number)
            self._newest = number
