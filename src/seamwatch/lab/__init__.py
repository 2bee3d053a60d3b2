"""What runs before a release, with no server: the gate, impact and fault injection, and scripted traffic.

The first three read sessions with `recordings`, grade them with `frozen_grading`, and report through `document`.
"""
