"""The optional LLM judge. It runs beside the stages, and its verdicts reach them as outside scores."""
