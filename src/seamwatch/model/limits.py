"""What a hit of each limit means: whether something then goes unwatched, and what to do about it."""

OVERLOAD = "overload"

LONG_MESSAGE, LONG_TURN, LONG_SESSION = "long_message", "long_turn", "long_session"
"""The graders' many fixed bounds are counted under these three, at most once in a turn."""

DRAINING = frozenset(
    {
        "pipelines",
        "edges_per_pipeline",
        "fields_per_edge",
        "habits_per_table",
        "wordings_per_pipeline",
        "series_per_pipeline",
        "parts_per_pipeline",
        "learned_outcomes",
        "tool_fields",
    }
)
"""Most of their hits are throwaways. Something goes unwatched only if it is established and finds no place."""

HARMLESS = frozenset(
    {
        LONG_MESSAGE,
        LONG_TURN,
        LONG_SESSION,
        "sample_bytes",
        "long_results_per_turn",
        "searches_per_turn",
        "facts_per_session",
        "waiting_records",
        "waiting_turns",
        "remembered_traces",
        "versions_per_part",
        "incidents_per_pipeline",
        "reviews_per_pipeline",
        "segments",
        "tallies",
        "standing_sessions",
    }
)
"""Every handoff is still graded, if some values as `unknown`. With a limit that is in neither set, that is not so."""

_NAMES = "Keep ids and task titles out of the names of agents, tools and fields."

REMEDIES = {
    OVERLOAD: "The busiest pipeline is sampled by whole sessions. Add CPU or workers, or sample it at its source.",
    LONG_MESSAGE: "Some values or clauses of a long message were not checked. Nothing need be done.",
    LONG_TURN: "Some calls or messages of a long turn were not compared with the others. Nothing need be done.",
    LONG_SESSION: "Some of what was said early in a long session was no longer followed. Nothing need be done.",
    "waiting_turns": "A turn was graded before an earlier one had ended. Check that root spans are sent.",
    "learned_outcomes": f"An agent has more actions or receivers, or a tool more arguments, than are learned. {_NAMES}",
    "tool_fields": f"Tools' results have more fields than are watched for new values. {_NAMES}",
    "segments": "Further segments are compared as one. Set `seamwatch.segment` to something coarser.",
    "tallies": "Verdicts of further edges and agents are counted under `(other)`. Raise `limits.series_per_pipeline`.",
    "standing_sessions": "A long session may count twice towards a standing finding. Nothing need be done.",
    "quarantined_tools": "A breach has flagged as many tools as it can. Mend it, or split its assertion.",
}
"""For those that have no setting of their own."""
