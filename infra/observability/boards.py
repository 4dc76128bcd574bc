"""The Grafana dashboards. After a change, write their JSON with `python -m infra.observability.boards`."""

from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync, DataSourceRef

FOLDER = Path(__file__).with_name("dashboards")
SOURCE = DataSourceRef(type_val="prometheus", uid="${source}")


def rate(series):
    return f"rate(airside_{series}[$__rate_interval])"


def quantile(share, histogram, by="", only=""):
    return f"histogram_quantile({share}, sum by (le{by and ', ' + by}) ({rate(f'{histogram}_bucket{only}')}))"


def by_component(expression):
    return f"{expression} * on (instance) group_left (component) (airside_ready * 0 + 1)"


def panel(title, unit, *queries):
    """Each query is a legend and an expression."""
    built = timeseries.Panel().title(title).unit(unit).min(0).datasource(SOURCE).span(12).height(8).fill_opacity(10)
    built = built.legend(common.VizLegendOptions().show_legend(True))
    for name, (legend, expression) in zip("ABC", queries, strict=False):
        built = built.with_target(prometheus.Dataquery().ref_id(name).expr(expression).legend_format(legend))
    return built


QUEUE, PROCESS = "{{workspace}} {{needs}}", "{{component}} {{instance}}"
# Every scheduler reports the whole queue and fleet, hence `max` where one might expect `sum`.
BOARDS = {
    "fleet": [
        panel("Machines", "short", ("{{state}}", "max by (state) (airside_machines)")),
        panel("Slots", "short", ("on offer", "max(airside_slots)"), ("busy", "max(airside_slots_busy)")),
        panel("Slots wanted, by labels", "short", (QUEUE, "max by (workspace, needs) (airside_slots_wanted)")),
        panel(
            "Attempts that lost their lease, in the last hour",
            "short",
            ("expired", 'max(increase(airside_attempts_total{code="lease_expired"}[1h]))'),
        ),
        panel("Daemons' requests", "reqps", ("{{verb}}", f"sum by (verb) ({rate('daemon_request_seconds_count')})")),
        panel("Time to answer a daemon, p95", "s", ("{{verb}}", quantile(0.95, "daemon_request_seconds", "verb"))),
    ],
    "work": [
        panel("Tasks", "short", ("{{state}}", "sum by (state) (max by (workspace, needs, state) (airside_tasks))")),
        panel("Oldest waiting task", "s", (QUEUE, "max by (workspace, needs) (airside_queue_age_seconds)")),
        panel(
            "From queued to claimed",
            "s",
            ("median", quantile(0.5, "dispatch_seconds")),
            ("p95", quantile(0.95, "dispatch_seconds")),
        ),
        panel("Attempts, by ending", "opm", ("{{code}}", f"max by (code) ({rate('attempts_total')}) * 60 > 0")),
        panel("Cost an hour", "currencyUSD", ("cost", "max(increase(airside_cost_dollars_total[1h]))")),
        panel("Deliveries due", "short", ("due", "max(airside_deliveries_due)")),
    ],
    "services": [
        panel("Ready replicas", "short", ("{{component}}", "sum by (component) (airside_ready)")),
        panel("Requests", "reqps", ("{{status}}", f"sum by (status) ({rate('http_request_seconds_count')})")),
        panel(
            "Time to reply",
            "s",
            ("median", quantile(0.5, "http_request_seconds")),
            ("p99", quantile(0.99, "http_request_seconds")),
        ),
        panel(
            "Slowest routes, p95",
            "s",
            ("{{method}} {{route}}", f"topk(8, {quantile(0.95, 'http_request_seconds', 'method, route')} > 0)"),
        ),
        panel("Outbox", "short", ("events", "max(airside_outbox_events)")),
        panel(
            "Lag",
            "s",
            ("outbox", "max(airside_outbox_age_seconds)"),
            ("{{consumer}}", "max by (consumer) (airside_consumer_lag_seconds)"),
        ),
        panel("Failed duties", "ops", ("{{duty}}", f"sum by (duty) ({rate('duty_failures_total')})")),
        panel("WebSockets", "short", ("open", "sum(airside_websockets)")),
        panel("Database connections", "short", ("{{state}}", "sum by (state) (airside_database_connections)")),
        panel("CPU, of one core", "percentunit", (PROCESS, by_component(rate("process_cpu_seconds_total")))),
        panel("Memory", "bytes", (PROCESS, by_component("airside_process_resident_memory_bytes"))),
    ],
}


def render(name):
    board = dashboard.Dashboard(f"Airside: {name}").uid(f"airside-{name}").tags(["airside"])
    board = board.time("now-3h", "now").refresh("30s").tooltip(DashboardCursorSync.CROSSHAIR)
    board = board.with_variable(dashboard.DatasourceVariable("source").label("Source").type("prometheus"))
    for each in BOARDS[name]:
        board = board.with_panel(each)
    return JSONEncoder(sort_keys=True).encode(board.build()) + "\n"


if __name__ == "__main__":
    for name in BOARDS:
        (FOLDER / f"{name}.json").write_text(render(name))
