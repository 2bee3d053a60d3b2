"""The steps from an annotated tree to Observations. They know no convention, and are linear in the spans."""
