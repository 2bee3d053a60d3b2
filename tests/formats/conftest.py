import pytest

from seamwatch.formats import files
from tests.support.exports import lines


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(tmp_path, warnings):
    """Reads bytes, text or a list of documents from a file whose name tells nothing."""

    def read(content):
        content = lines(content) if isinstance(content, list) else content
        (tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(files.read([tmp_path / "input"], warnings.append))

    return read
