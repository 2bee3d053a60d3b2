"""One text to its values and words. Nothing here knows of a session."""
