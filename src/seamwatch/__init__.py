"""Watches the handoffs between LLM agents. The command line and HTTP routes are public; these modules are not."""

__version__ = "0.2.0"
