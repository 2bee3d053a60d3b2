"""What an edge should carry."""
