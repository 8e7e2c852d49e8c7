"""`/metrics`, in Prometheus's text format. docs/monitoring.md lists the series."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from starlette.responses import Response

from cairn.contract.caller import DEFAULT_WORKSPACE, Caller
from cairn.contract.errors import Rejected
from cairn.service.dispatch import Dispatcher
from cairn.service.tally import BOUNDS_SECONDS, Counts
from cairn.version import VERSION


class _Collected:
    def __init__(self, metrics: list[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics


def _gauge(name: str, about: str, label: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(f"cairn_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _traffic(counts: Counts) -> Iterator[Metric]:
    requests = CounterMetricFamily("cairn_requests", "Requests of the contract.", labels=["kind", "outcome"])
    responses = CounterMetricFamily("cairn_http_responses", "HTTP responses on any route.", labels=["status"])
    times = HistogramMetricFamily("cairn_request_seconds", "From parsing to the answer.", labels=["kind"])
    bounds = [*map(str, map(float, BOUNDS_SECONDS)), "+Inf"]
    for (series, *labels), count in counts.items():
        if series in ("requests", "responses"):
            (requests if series == "requests" else responses).add_metric(list(map(str, labels)), count)
        elif series == "microseconds":
            within = accumulate(counts["bucket", labels[0], index] for index in range(len(bounds)))
            times.add_metric([str(labels[0])], list(zip(bounds, within, strict=True)), count / 1e6)
    yield from (requests, responses, times)


async def _stores(dispatcher: Dispatcher, workspaces: list[str]) -> list[Metric]:
    events, pending, sizes, wal_sizes = {}, {}, {}, {}
    for name in workspaces:
        path = dispatcher.paths.database(name)
        # A store that cannot be read has no figures, and `cairn_component_up` says so.
        with suppress(Rejected, OSError):
            events[name] = dispatcher.position(Caller(name))
            pending[name] = (await dispatcher.indexing(name))["pending"]
            sizes[name] = path.stat().st_size
            wal_sizes[name] = path.with_name(f"{path.name}-wal").stat().st_size
    return [
        _gauge("log_position", "The end of the log.", "workspace", events),
        _gauge("indexing_pending", "Writes that are not yet mined or embedded.", "workspace", pending),
        _gauge("store_bytes", "The size of the database.", "workspace", sizes),
        _gauge("wal_bytes", "The size of its write-ahead log.", "workspace", wal_sizes),
    ]


async def metrics(dispatcher: Dispatcher, caller: Caller) -> Response:
    """Traffic is all workspaces' together, so only a caller of `default` sees it."""
    components = (await dispatcher.health(caller))["components"]
    states = {name: int(component["ok"]) for name, component in components.items()}
    found = [
        _gauge("info", "The server's version.", "version", {VERSION: 1}),
        _gauge("component_up", "Each component of `health`.", "component", states),
    ]
    if caller.workspace == DEFAULT_WORKSPACE:
        free = shutil.disk_usage(dispatcher.paths.home).free
        found.append(GaugeMetricFamily("cairn_disk_free_bytes", "Room beside the store.", free))
        found += _traffic(dispatcher.tally.of_all_workers())
    found += await _stores(
        dispatcher, list(dispatcher.paths.workspaces()) if caller.runs_server else [caller.workspace]
    )
    registry = CollectorRegistry()
    registry.register(_Collected(found))
    return Response(generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})
