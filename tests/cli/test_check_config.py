import json

from click.testing import CliRunner

from seamwatch.cli import main


def check(*arguments):
    return CliRunner().invoke(main, ["check-config", *map(str, arguments)])


def test_a_good_file_is_summed_up_and_a_bad_one_exits_2(tmp_path):
    file = tmp_path / "s.yaml"
    file.write_text("assertions: [{id: a, forbid: {tool: wipe}}]")
    assert (check(file).exit_code, "1 assertion," in check(file).output) == (0, True)
    file.write_text("assertion: []")
    assert (check(file).exit_code, "s.yaml:1: assertion: no such key" in check(file).output) == (2, True)


def test_it_prints_the_schema_or_asks_for_a_file():
    assert "assertions" in json.loads(check("--schema").output)["properties"]
    assert check().exit_code == 2
