"""The third stage: evidence, by pipeline, to verdicts and incidents."""
