"""Scripts for whose sake no rule has been changed. Once one has, its script moves to `developed`."""
