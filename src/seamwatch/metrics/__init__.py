"""The metric catalogue, and its export to Prometheus."""
