"""Where a framework departs from its convention. Each runs after the conventions and may overrule them."""
