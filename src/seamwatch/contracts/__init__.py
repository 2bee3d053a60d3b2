"""What people declare about a pipeline: contracts for its edges, and assertions over its sessions."""
