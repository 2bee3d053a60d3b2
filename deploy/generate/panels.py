"""The few kinds of panel that the dashboards use, on Grafana's own SDK."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as choices
from grafana_foundation_sdk.models import dashboard as models
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

Panel = stat.Panel | timeseries.Panel | table.Panel | bargauge.Panel
_Panel = TypeVar("_Panel", stat.Panel, timeseries.Panel, table.Panel, bargauge.Panel)

SHARE, COUNT, PER_SECOND, SECONDS = "percentunit", "short", "cps", "s"

_SOURCE = choices.DataSourceRef(type_val="prometheus", uid="${datasource}")


@dataclass(frozen=True, kw_only=True)
class Board:
    uid: str
    title: str
    variables: Sequence[dashboard.QueryVariable]
    rows: Mapping[str, Sequence[Panel]]
    annotations: Sequence[dashboard.AnnotationQuery] = ()

    def to_json(self) -> str:
        others = dashboard.DashboardLink("seamwatch").type(models.DashboardLinkType.DASHBOARDS).tags(["seamwatch"])
        board = dashboard.Dashboard(f"seamwatch / {self.title}").uid(self.uid).tags(["seamwatch"])
        board.time("now-3h", "now").refresh("1m").tooltip(models.DashboardCursorSync.CROSSHAIR)
        board.link(others.keep_time(True))
        board.variables([dashboard.DatasourceVariable("datasource").type("prometheus"), *self.variables])
        board.annotations(list(self.annotations))
        for title, panels in self.rows.items():
            board.with_row(dashboard.Row(title))
            for panel in panels:
                board.with_panel(panel)
        built = board.build()
        for number, placed in enumerate(built.panels or (), start=1):
            placed.id_val = number
        for control in (*(built.links or ()), *(built.annotations.list_val or ())):
            control.placement = None  # the SDK tucks them away in a menu
        return JSONEncoder(sort_keys=True, indent=1, ensure_ascii=False).encode(built) + "\n"


def variable(label: str, series: str, *, several: bool = True) -> dashboard.QueryVariable:
    made = dashboard.QueryVariable(label).datasource(_SOURCE).query(f"label_values({series}, {label})")
    made.refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(models.VariableSort.ALPHABETICAL_ASC)
    if several:
        # `.*` also matches where the label is absent, as `namespace` is outside Kubernetes.
        made.multi(True).include_all(True).all_value(".*").current(models.VariableOption(text="All", value="$__all"))
    return made


def marks(name: str, color: str, seconds: str, title: str, text: str) -> dashboard.AnnotationQuery:
    """Vertical lines at the times that a query gives as its values."""
    made = dashboard.AnnotationQuery().name(name).datasource(_SOURCE).enable(True).icon_color(color)
    return made.expr(f"{seconds} * 1000").use_value_for_time(True).title_format(title).text_format(text)


def figure(title: str, about: str, query: str, unit: str = COUNT, *, red_from: float | None = None) -> stat.Panel:
    steps = [models.Threshold(color="text")] + ([] if red_from is None else [models.Threshold(red_from, "red")])
    panel = _framed(stat.Panel(), title, about, 6, 4).unit(unit).with_target(_target(0, query).instant())
    panel.thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
    return panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))


def trend(title: str, about: str, lines: Mapping[str, str], unit: str, width: int = 12) -> timeseries.Panel:
    """`lines` has queries by their legend."""
    panel = _framed(timeseries.Panel(), title, about, width, 8).unit(unit).axis_soft_min(0)
    for number, (legend, query) in enumerate(lines.items()):
        panel.with_target(_target(number, query).range().legend_format(legend))
    legend_below = common.VizLegendOptions().show_legend(True).placement(choices.LegendPlacement.BOTTOM)
    return panel.legend(legend_below.display_mode(choices.LegendDisplayMode.LIST))


def bars(title: str, about: str, legend: str, query: str, unit: str, width: int = 8) -> bargauge.Panel:
    panel = _framed(bargauge.Panel(), title, about, width, 8).unit(unit).min(0)
    panel.with_target(_target(0, query).instant().legend_format(legend))
    panel.color_scheme(dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color("blue"))
    panel.orientation(choices.VizOrientation.HORIZONTAL).display_mode(choices.BarGaugeDisplayMode.BASIC)
    return panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))


def listing(
    title: str, about: str, labels: str, columns: Mapping[str, tuple[str, str]], link: tuple[str, str] | None = None
) -> table.Panel:
    """A row for each set of `labels`. `columns` has a query and a unit by heading, and `link` a label and its URL."""
    panel = _framed(table.Panel(), title, about, 24, 7)
    headings = {}
    for number, (heading, (query, unit)) in enumerate(columns.items()):
        panel.with_target(_target(number, query).instant().format(PromQueryFormat.TABLE))
        panel.override_by_name(heading, [models.DynamicConfigValue("unit", unit)])
        headings[f"Value #{ascii_uppercase[number]}" if len(columns) > 1 else "Value"] = heading
    if link:
        panel.override_by_name(link[0], [models.DynamicConfigValue("links", [{"title": "Open", "url": link[1]}])])
    panel.override_by_name("public_url", [models.DynamicConfigValue("custom.hidden", True)])
    order = {name: place for place, name in enumerate([*labels.split(", "), *headings])}
    tidy = {"excludeByName": {"Time": True}, "indexByName": order, "renameByName": headings}
    steps = {"merge": {}, "organize": tidy}
    return panel.transformations([models.DataTransformerConfig(name, options=how) for name, how in steps.items()])


def _framed(panel: _Panel, title: str, about: str, width: int, height: int) -> _Panel:
    return panel.title(title).description(about).datasource(_SOURCE).span(width).height(height)


def _target(number: int, query: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id(ascii_uppercase[number]).datasource(_SOURCE).expr(query)
