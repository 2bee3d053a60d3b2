"""What runs before a release, with no server: the gate, impact and fault injection, and scripted traffic.

All three read sessions with `recordings`, grade them with `frozen`, and report through `document`.
"""
