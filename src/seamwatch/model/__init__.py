"""The nouns that every other folder speaks in."""
