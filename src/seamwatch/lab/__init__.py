"""The demo, and what runs over recorded traces before a release: the gate, impact and fault injection."""
