"""Traces over OTLP. Until an endpoint is set, OpenTelemetry is not even imported and a span costs nothing."""

import contextlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import structlog

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Span, SpanKind, Tracer

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_tracer: "Tracer | None" = None


def configure(component: str) -> None:
    """The standard `OTEL_*` variables apply. What is left unsent goes out when the process exits."""
    global _tracer
    if not any(map(os.environ.get, _ENDPOINTS)):
        return
    from importlib.metadata import version

    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME") or f"airside-{component}"
    provider = TracerProvider(resource=Resource.create({"service.name": name, "service.version": version("airside")}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("airside")


def is_on() -> bool:
    return _tracer is not None


def request(name: str, traceparent: str | None) -> AbstractContextManager["Span"]:
    """Starts a trace, unless the caller has one. Only for when tracing `is_on`."""
    from opentelemetry.trace import SpanKind

    return _current(name, _context(traceparent), SpanKind.SERVER, {})


def resume(name: str, traceparent: str | None, **attributes: Any) -> AbstractContextManager[object]:
    """A span in the trace that was stored with a task. Nothing, if there is none."""
    if _tracer is None or not traceparent:
        return contextlib.nullcontext()
    from opentelemetry.trace import SpanKind

    return _current(name, _context(traceparent), SpanKind.CONSUMER, attributes)


def step(name: str, **attributes: Any) -> AbstractContextManager[object]:
    """A span inside the current one. Nothing, if there is none."""
    if _tracer is None:
        return contextlib.nullcontext()
    from opentelemetry.trace import SpanKind, get_current_span

    if not get_current_span().is_recording():
        return contextlib.nullcontext()
    return _current(name, None, SpanKind.INTERNAL, attributes)


def record(name: str, traceparent: str, started_ns: int, **attributes: Any) -> None:
    """A span that ends now, for one trace's share in a batch of work."""
    if _tracer:
        _tracer.start_span(name, _context(traceparent), attributes=_named(attributes), start_time=started_ns).end()


def fail(cause: str) -> None:
    """Marks the current span. A cause is a code and never a message, which could hold a user's text."""
    if _tracer:
        from opentelemetry.trace import StatusCode, get_current_span

        get_current_span().set_attribute("error.type", cause)
        get_current_span().set_status(StatusCode.ERROR)


def _context(traceparent: str | None) -> "Context":
    from opentelemetry.propagate import extract

    return extract({"traceparent": traceparent} if traceparent else {})


def _named(attributes: dict[str, Any]) -> dict[str, Any]:
    return {f"airside.{key}": value for key, value in attributes.items() if value is not None}


@contextlib.contextmanager
def _current(name: str, parent: "Context | None", kind: "SpanKind", attributes: dict[str, Any]) -> Iterator["Span"]:
    assert _tracer
    with _tracer.start_as_current_span(
        name, parent, kind, _named(attributes), record_exception=False, set_status_on_exception=False
    ) as span:
        ids = span.get_span_context()
        with structlog.contextvars.bound_contextvars(trace_id=f"{ids.trace_id:032x}", span_id=f"{ids.span_id:016x}"):
            try:
                yield span
            except Exception as error:
                fail(type(error).__name__)
                raise
