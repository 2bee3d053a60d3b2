"""Tokens and TLS, for the OTLP ports and the web port alike."""
