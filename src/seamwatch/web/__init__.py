"""Pages, metrics, health and the JSON API."""
