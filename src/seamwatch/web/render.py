"""Rendering the HTML pages. Nothing here knows of HTTP, so that `analyze --html` writes what the server shows."""

import base64
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from seamwatch.model.ids import change_name, sample_id
from seamwatch.model.review import Reviewed
from seamwatch.model.standing import StandingFinding
from seamwatch.model.status import PipelineStatus
from seamwatch.primitives.phrases import many, percent, printable
from seamwatch.runtime.published_state import PublishedState
from seamwatch.web import chart, edge_view, graph, one_file
from seamwatch.web.incident_view import queued
from seamwatch.web.labels import labels
from seamwatch.web.links import Links, LinksInAFile
from seamwatch.web.marks import is_against
from seamwatch.web.queries import Query
from seamwatch.web.triage import refresh_after, triage
from seamwatch.wording import sentences
from seamwatch.wording.archive import WITHOUT_TEXT, why_not_kept
from seamwatch.wording.judge import judge_lines
from seamwatch.wording.limits import limit_name, remedy
from seamwatch.wording.questions import question

_STYLE = files("seamwatch.web").joinpath("templates/style.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; form-action 'self'; base-uri 'none'"

_EDIT = re.compile(r"\[-(?P<removed>.*?)-\]|\{\+(?P<added>.*?)\+\}", re.DOTALL)
_QUEUE_SHOWN, _LONGEST_LABEL = 10, 28
_URGENCY = {"assertion": 0, "severe": 1, "borderline": 2, "pass": 3}
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}


class Pages:
    """Renders each page. `tenant` is the reader's, or None for one who may see all."""

    def __init__(self, trace_url: str = "") -> None:
        self._trace_url = trace_url
        self._templates = Environment(
            loader=PackageLoader("seamwatch.web"),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=_printable,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters.update(
            percent=percent, when=_when, ago=_ago, many=many, edits=_edits, number="{:,}".format, change_id=change_name
        )
        self._templates.tests.update(against=is_against)
        self._templates.globals.update(
            style=Markup(_STYLE),
            policy=POLICY,
            wording=sentences,
            limit_name=limit_name,
            remedy=remedy,
            question=question,
            why_not_kept=why_not_kept,
            without_text=WITHOUT_TEXT,
            judge_lines=judge_lines,
            graphs=graph,
            charts=chart,
            total=edge_view.total,
            labelled=_labelled,
            sample_id=sample_id,
            standing_in=_standing_in,
        )

    def overview(self, published: PublishedState, awaited: str = "", endpoints: Mapping[str, str] | None = None) -> str:
        """`awaited` is the id of a review that the reader has just given. `endpoints` are the receiver's."""
        pipelines = published.pipelines()
        triaged = triage(pipelines, datetime.now(UTC))
        return self.page(
            "overview",
            published.tenant,
            totals=published.totals(pipelines),
            limit_hits=published.limit_hits(),
            pipelines=pipelines,
            triaged=triaged,
            refresh=refresh_after(triaged),
            endpoints=endpoints or {},
            **receipt(awaited, [entry for pipeline in pipelines for entry in pipeline.reviews.log]),
        )

    def review(self, published: PublishedState, awaited: str = "") -> str:
        pipelines = published.pipelines()
        waiting = [(pipeline, item) for pipeline in pipelines for item in pipeline.reviews.queue]
        waiting.sort(key=lambda each: (_URGENCY[each[1].offer], each[1].at))
        queue = [(item, pipeline, queued(item, pipeline, published)) for pipeline, item in waiting[:_QUEUE_SHOWN]]
        log = sorted((entry for p in pipelines for entry in p.reviews.log), key=lambda entry: entry.at, reverse=True)
        values: dict[str, Any] = {"pipelines": pipelines, "queue": queue, "waiting": len(waiting), "log": log}
        return self.page("review", published.tenant, **values, **receipt(awaited, log))

    def page(self, name: str, tenant: str | None = None, root: str = "./", **values: Any) -> str:
        values.setdefault("query", Query())
        return self._render(name, Links(root, self._trace_url), tenant=tenant, **values)

    def as_one_file(self, published: PublishedState, sources: Sequence[str]) -> str:
        pipelines = published.pipelines()
        contents = one_file.contents(published, pipelines)
        return self._render(
            "file",
            LinksInAFile(self._trace_url, contents.sessions),
            totals=published.totals(pipelines),
            limit_hits=published.limit_hits(),
            pipelines=pipelines,
            triaged=triage(pipelines, None),
            contents=contents,
            sources=sources,
            made=datetime.now(UTC),
        )

    def _render(self, name: str, to: Links, **values: Any) -> str:
        return self._templates.get_template(f"{name}.html").render(to=to, root=to.root, live=to.is_live, **values)


def receipt(awaited: str, log: list[Reviewed]) -> dict[str, Any]:
    return {"awaited": awaited, "taken": next((entry for entry in log if entry.id == awaited), None)}


def _standing_in(pipelines: list[PipelineStatus], *states: str) -> list[tuple[StandingFinding, PipelineStatus]]:
    found = [(finding, p) for p in pipelines for finding in p.standing if finding.state in states]
    return sorted(found, key=lambda pair: (states.index(pair[0].state), -pair[0].failed))


def _labelled(names: list[str]) -> dict[str, str]:
    distinct = list(dict.fromkeys(names))
    return dict(zip(distinct, labels(distinct, _LONGEST_LABEL), strict=True))


def _printable(value: object) -> object:
    """Make control and right-to-left override characters harmless, which HTML escaping leaves alone."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return "\n".join(map(printable, value.replace("\r\n", "\n").expandtabs(4).split("\n")))
    return value


def _when(time: datetime, to_the_second: bool = False) -> str:
    return f"{time:%b %d %H:%M:%S} UTC" if to_the_second else f"{time:%b %d %H:%M} UTC"


def _ago(elapsed: timedelta) -> str:
    counts = ((int(elapsed.total_seconds() // seconds), unit) for unit, seconds in _UNITS.items())
    return next((f"{many(count, unit)} ago" for count, unit in counts if count > 0), "just now")


def _edits(diff: str) -> Iterator[tuple[str, str]]:
    """A word diff in pieces, each `kept`, `removed` or `added`."""
    at = 0
    for edit in _EDIT.finditer(diff):
        yield "kept", diff[at : edit.start()]
        yield str(edit.lastgroup), edit[str(edit.lastgroup)]
        at = edit.end()
    yield "kept", diff[at:]
