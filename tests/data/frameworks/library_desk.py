"""What the Python applications that capture.py runs have in common."""

import os

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

URL = os.environ["DESK_URL"]
REQUEST = "Please renew loan LN-48213."
SESSION = "session-1"


def prompt(name: str) -> str:
    return f"You are the {name} agent of a library."


def find_loan(loan_id: str) -> dict:
    """Look a loan up."""
    return {"loan_id": loan_id, "due": "2027-03-14", "fine": 12.5, "currency": "EUR"}


def renew_loan(loan_id: str, fine: float) -> dict:
    """Renew a loan and charge its fine."""
    return {"loan_id": loan_id, "charged": fine, "status": "renewed"}


def export_spans() -> None:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
