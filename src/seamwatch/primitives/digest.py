"""Short names for long things."""

from hashlib import blake2b


def digest(*parts: str) -> str:
    """Sixteen hex digits that are the same in every process and release."""
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()
