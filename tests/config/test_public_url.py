import pytest

from seamwatch.config.settings import load_settings
from seamwatch.primitives.errors import UnusableInput


@pytest.mark.parametrize("typed", ["https://tools.example/seamwatch", " https://tools.example/seamwatch/ "])
def test_a_path_can_be_put_after_it(typed):
    assert load_settings(None, {"web.public_url": typed}).web.public_url == "https://tools.example/seamwatch"


@pytest.mark.parametrize("typed", ["tools.example", "https://", "javascript:x", "https://me:hunter2@tools.example"])
def test_what_is_no_plain_url_is_refused_and_not_quoted(typed):
    with pytest.raises(UnusableInput, match=r"web\.public_url: expected a URL") as refusal:
        load_settings(None, {"web.public_url": typed})
    assert "hunter2" not in str(refusal.value)
