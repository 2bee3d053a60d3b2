"""Makes the alert rules and dashboards from the metric catalogue: `python -m deploy.generate`, or `make docs`."""

from pathlib import Path

from deploy.generate import dashboards, rule_files
from deploy.generate.alerts import ALERTS

ROOT = Path(__file__).parents[2]


def files() -> dict[Path, str]:
    """Each twice, since a chart can read only what is inside it."""
    made = {
        "prometheus/rules.yaml": rule_files.for_prometheus(ALERTS),
        "grafana/alerts.yaml": rule_files.for_grafana(ALERTS),
        **{f"grafana/dashboards/{board.uid}.json": board.to_json() for board in dashboards.BOARDS},
    }
    return {ROOT / folder / name: text for folder in ("deploy", "helm/seamwatch/files") for name, text in made.items()}
