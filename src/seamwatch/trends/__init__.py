"""From one pipeline's verdicts to its incidents and their causes. Start at `pipeline`.

watching    `watch` numbers the checks (`roster`) and feeds each its `series`: a `detector`, then a `trial`
incidents   the `docket` holds the open `cases`, which read the `history` as a `table`
causes      the `ledger` knows the versions, and `attribution` weighs them
assertions  `assertions` keeps a `standing` for each, and an `episode` from a first violation on
reviews     `reviews` takes answers on the `queue` and on incidents, and `rulings` carries them out
insights    `composition`, `structure` and `aftermath`, which page nobody
"""
