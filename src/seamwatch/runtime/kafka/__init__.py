"""The runtime for a fleet: topics between the stages, and Faust agents as workers.

A worker repeats three steps for each of its partitions (`partition_state.py`):

1. Apply input records to the stage, and hold its outputs back.
2. Write one checkpoint: the stage's changes, the input position and those outputs. It counts only if nobody else has
   written one meanwhile (`checkpoints.py`).
3. Send the outputs, publish the new totals, and let the position be committed.

Nothing is seen outside before it is in a checkpoint. Whoever takes over sends the last checkpoint's outputs again,
and the next stage drops them by their numbers.
"""
