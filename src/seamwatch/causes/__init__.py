"""The versions of a pipeline's prompts, models and tools, and which change explains a rise. Start at `ledger`."""
