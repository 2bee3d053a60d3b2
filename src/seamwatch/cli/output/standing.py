"""A standing finding in the terminal."""

from seamwatch.cli.output.terminal import say
from seamwatch.model.standing import StandingFinding
from seamwatch.model.verdict import Quote
from seamwatch.wording.sentences import standing_line

_EXAMPLES = 2


def show_standing(finding: StandingFinding, pipeline: str, *, from_files: bool) -> None:
    """From files any session can be explained. A server has only its samples."""
    say((finding.id, "bold"), "  ", ("standing finding", "bold yellow"), f", in {pipeline}")
    say(standing_line(finding), indent=2)
    compared = dict.fromkeys(
        (_quoted(e.evidence.expected), _quoted(e.evidence.found)) for e in finding.examples if e.evidence
    )
    for expected, found in list(compared)[:_EXAMPLES]:
        say(("expected  ", "dim"), expected, indent=4)
        say(("found     ", "dim"), found, indent=4)
    if example := next((example for example in finding.examples if from_files or example.sampled), None):
        say("Look at one: ", (f"seamwatch explain {example.trace_id}", "bold"), indent=2)


def _quoted(quote: Quote) -> str:
    return f"{f'“{quote.text}”' if quote.text else 'nothing'} ({quote.source})"
