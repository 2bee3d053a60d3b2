"""The alerts in the two file formats."""

import re

import yaml

from deploy.generate.alerts import Alert

_NOTICE = "# Generated from deploy/generate/alerts.py by `make docs`.\n"
_DETAIL = re.compile(r"with \$values\.(\w+)")
_IDENTITY = ("namespace", "tenant", "pipeline", "environment", "incident")
_OR_BLIND = " Or Grafana cannot query its data source, and then no other seamwatch alert can fire."


def for_prometheus(alerts: list[Alert]) -> str:
    rules = [
        {
            "alert": alert.name,
            "expr": alert.query,
            "for": alert.wait,
            "labels": {"severity": alert.severity or "{{ $labels.severity }}"},
            "annotations": _annotations(alert, _with_own_lookups(alert)),
        }
        for alert in alerts
    ]
    return _dump({"groups": [{"name": "seamwatch", "rules": rules}]})


def _with_own_lookups(alert: Alert) -> str:
    """Prometheus has no `$values`, so the text runs each detail's query itself, for this one incident."""
    text = alert.description.replace("$values.alert.Value", "$value")
    if not alert.details:
        return text
    matchers = ", ".join(f"{label}=%q" for label in _IDENTITY)
    values = " ".join(f"$labels.{label}" for label in _IDENTITY)
    text = _DETAIL.sub(lambda found: f"range query (printf `{alert.details[found[1]]('%[1]s')}` $this)", text)
    return f"{{{{ $this := printf `{matchers}` {values} }}}}{text}"


def for_grafana(alerts: list[Alert]) -> str:
    rules = [
        {
            "uid": re.sub(r"(?<=.)([A-Z])", r"-\1", alert.name).lower(),
            "title": alert.name,
            "condition": "fires",
            "for": alert.wait,
            "noDataState": "Alerting" if alert.fires_when_blind else "OK",
            # Prometheus being away for a moment must neither page nor resolve. `Alerting` waits out `for`.
            "execErrState": "Alerting" if alert.fires_when_blind else "KeepLast",
            "labels": {"severity": alert.severity} if alert.severity else {},
            "annotations": _annotations(alert, alert.description + (_OR_BLIND if alert.fires_when_blind else "")),
            "data": [
                # With a zero for "all is well", no data can only mean that the data source is wrong.
                _query("alert", f"{alert.query} or vector(0)" if alert.fires_when_blind else alert.query),
                *(_query(name, detail("")) for name, detail in alert.details.items()),
                _above_zero("fires", "alert"),
            ],
        }
        for alert in alerts
    ]
    group = {"orgId": 1, "name": "seamwatch", "folder": "seamwatch", "interval": "1m", "rules": rules}
    return _dump({"apiVersion": 1, "groups": [group]})


def _query(name: str, query: str) -> dict[str, object]:
    model = {"refId": name, "instant": True, "range": False, "expr": query}
    return {"refId": name, "datasourceUid": "prometheus", "relativeTimeRange": {"from": 600, "to": 0}, "model": model}


def _above_zero(name: str, source: str) -> dict[str, object]:
    conditions = [{"evaluator": {"type": "gt", "params": [0]}}]
    model = {"refId": name, "type": "threshold", "expression": source, "conditions": conditions}
    return {"refId": name, "datasourceUid": "__expr__", "model": model}


def _annotations(alert: Alert, description: str) -> dict[str, str]:
    return {"summary": alert.summary, "description": description, "runbook_url": f"docs/alerts.md#{alert.name.lower()}"}


def _dump(content: object) -> str:
    return _NOTICE + yaml.safe_dump(content, sort_keys=False, allow_unicode=True, width=110)
