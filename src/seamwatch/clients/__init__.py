"""Fetching spans from Langfuse and Braintrust, and sending spans to an OTLP endpoint."""
