"""`inject`, as a person meets it."""

import json

from click.testing import CliRunner

from seamwatch.cli import main
from tests.support.recordings import invoice_spans, save


def inject(*arguments):
    return CliRunner().invoke(main, ["inject", *arguments])


def test_it_shows_each_edge_each_point_and_the_blind_spots(tmp_path):
    output = inject(save(invoice_spans(), tmp_path / "spans.binpb"), "--trials", "3").output
    assert [line.split()[3] for line in output.splitlines() if line.startswith("  intake → approval")] == ["3/3"]
    assert "By coordination point" in output and "Blind spots" in output


def test_the_demo_covers_depths_three_to_seven():
    faults = json.loads(inject("--demo", "--trials", "1", "--format", "json").stdout)["faults"]
    assert [[at["depth"] for at in fault["by_depth"]] for fault in faults] == [[3, 4, 5, 6, 7]] * 7


def test_traces_with_no_handoff_are_refused(tmp_path):
    alone = [span for span in invoice_spans() if span.name == "invoke_agent intake"]
    result = inject(save(alone, tmp_path / "spans.binpb"))
    assert result.exit_code == 2 and "no handoff to put a fault into" in result.output


def test_it_needs_either_files_or_the_demo():
    assert inject().exit_code == inject("--demo", "spans.jsonl").exit_code == 2
