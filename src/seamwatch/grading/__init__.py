"""The boundary that every grader is written against, whether built in or installed."""
