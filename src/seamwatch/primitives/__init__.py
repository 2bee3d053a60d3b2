"""Small tools that know nothing of agents: stored bytes, digests, bounded tables, errors and phrases."""
