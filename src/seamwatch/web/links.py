"""Where each thing's page is. All are relative, so that the pages work under whatever path a proxy gives them."""

from collections.abc import Collection, Mapping
from urllib.parse import quote, urlencode

from seamwatch.model.ids import sample_id
from seamwatch.model.session import DEFAULT_TENANT, PipelineKey


class Links:
    """On a server. `root` leads from the page to the overview."""

    is_live = True

    def __init__(self, root: str, trace_url: str) -> None:
        self.root, self._trace_url = root, trace_url

    def trace(self, trace_id: str, span_id: str = "") -> str:
        return self._trace_url.replace("{trace_id}", quote(trace_id, "")).replace("{span_id}", quote(span_id, ""))

    def incident(self, incident_id: str) -> str:
        return f"{self.root}incidents/{quote(incident_id, '')}"

    def session(self, pipeline: PipelineKey, session_id: str) -> str | None:
        return self.page("session", pipeline, id=session_id)

    def sessions(self, pipeline: PipelineKey | None = None, **wanted: object) -> str | None:
        return self.page("sessions", pipeline, **wanted)

    def edge(self, pipeline: PipelineKey, sender: str | None, receiver: str | None, **wanted: object) -> str | None:
        """With a filter, it leads straight to the sessions."""
        page = self.page("edge", pipeline, sender=sender, receiver=receiver, **wanted)
        return page and page + "#sessions" * bool(wanted.keys() - {"range"})

    def change(self, pipeline: PipelineKey, change_id: str | None) -> str | None:
        return self.page(f"changes/{change_id}", pipeline) if change_id else None

    def page(self, path: str, pipeline: PipelineKey | None = None, **query: object) -> str | None:
        # Names go into the query, since proxies do not agree on a slash or a dot in a path.
        given = {name: value for name, value in {**_naming(pipeline), **query}.items() if value}
        return f"{self.root}{path}{'?' * bool(given)}{urlencode(given, errors='replace')}"


class LinksInAFile(Links):
    """Only what is in the file has a link."""

    is_live = False

    def __init__(self, trace_url: str, sessions: Collection[tuple[PipelineKey, str]]) -> None:
        super().__init__("", trace_url)
        self._sessions = sessions

    def incident(self, incident_id: str) -> str:
        return f"#incident-{incident_id}"

    def session(self, pipeline: PipelineKey, session_id: str) -> str | None:
        return f"#session-{sample_id(pipeline, session_id)}" if (pipeline, session_id) in self._sessions else None

    def page(self, path: str, pipeline: PipelineKey | None = None, **query: object) -> str | None:
        return None


def _naming(pipeline: PipelineKey | None) -> Mapping[str, str]:
    """The parameters by which a page is told a pipeline."""
    if not pipeline:
        return {}
    tenant = "" if pipeline.tenant == DEFAULT_TENANT else pipeline.tenant
    named = {"pipeline": pipeline.name, "environment": pipeline.environment, "tenant": tenant}
    return {name: value for name, value in named.items() if value}
