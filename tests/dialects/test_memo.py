from seamwatch.dialects.memo import memo


def test_what_recurs_is_worked_out_once_until_long_keys_crowd_it_out():
    asked = []
    length = memo(lambda text: asked.append(text[:6]) or len(text))
    assert [length("prompt"), length("prompt"), length("x" * 2**20), length("y"), length("prompt")] == [
        6,
        6,
        2**20,
        1,
        6,
    ]
    assert asked == ["prompt", "xxxxxx", "y", "prompt"]
