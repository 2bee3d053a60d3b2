"""The archive of sessions: a record of each, and the text of as many as fit, indexed for the pages."""
