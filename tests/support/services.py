"""Finding and running the real services that tests use."""

import os
import shutil
import socket
import time
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "seamwatch-tests")


def require(program, how_to_get):
    """The program's path. Without it the test is left out, and in CI it fails."""
    if path := shutil.which(program):
        return path
    leave = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return leave(f"needs {program}: {how_to_get}")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def until(condition, what, patience=90):
    """Poll until `condition` gives something true, and return that. A refused connection means not yet."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except OSError:
            pass
        time.sleep(0.1)
    raise AssertionError(f"gave up waiting for {what}")
