"""River's drift detectors, by name."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

BUILT_IN_DETECTOR = "seamwatch"


def make_river_detector(name: str, parameters: Mapping[str, object]) -> Any:
    from river import base, drift  # here, since it takes a second to import

    known = {
        kind.__name__.lower(): kind
        for module in (drift, drift.binary)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, (base.DriftDetector, base.BinaryDriftDetector))
    }
    if not (kind := known.get(name.lower())):
        names = ", ".join(sorted(kind.__name__ for kind in known.values()))
        raise ValueError(f"River has no drift detector {name!r}: name `{BUILT_IN_DETECTOR}` or one of {names}")
    # Seeded, or a replay would not raise the same alarms.
    seed = {"seed": 0} if "seed" in signature(kind).parameters else {}
    try:
        return kind(**{**seed, **parameters})
    except (TypeError, ValueError) as error:
        raise ValueError(f"River's {kind.__name__} does not take these parameters: {error}") from None
