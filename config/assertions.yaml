# yaml-language-server: $schema=seamwatch.schema.json
#
# One assertion of each kind, for a travel agency. docs/assertions.md explains each key.
assertions:
  - id: approval-before-big-booking
    description: A booking above $1,000 needs its approval first.
    severity: critical
    owner: payments
    action: [incident, block, quarantine]
    order:
      first: {tool: request_approval, where: result.approved}
      then: {tool: [book_flight, book_hotel], where: args.amount > 1000}
      same: offer_id

  - id: no-booking-after-denial
    severity: critical
    stop:
      after: {tool: request_approval, where: "!result.approved"}
      forbid: {tool: book_*}
      until: {tool: request_approval, where: result.approved}
      same: offer_id

  - id: books-a-real-offer
    retrieved:
      call: {tool: book_*}
      argument: offer_id
      source: [search_flights.offer_id, search_hotels.offer_id]

  - id: booked-trips-are-priced
    target: 98%
    action: review
    when: {tool: book_*}
    require: {tool: price_trip}

  - id: only-booking-books
    forbid: {tool: book_*, where: agent != "booking"}

  - id: one-customer
    severity: critical
    owner: security
    single: [customer_id]

  - id: nothing-leaks
    severity: critical
    owner: security
    no_leak:
      kinds: [secret, card]
      patterns: ['\b\d{3}-\d{2}-\d{4}\b']

  - id: within-means
    target: 95%
    severity: info
    limits: {steps: 80, retries: 3, repeats: 3, tokens: 200000, cost: 0.50, latency: 2m}

  - id: at-most-two-bookings
    action: review
    cel: >
      steps.filter(s, s.tool.startsWith("book_") && !s.failed && s.output.contains("confirmation")).size() <= 2

# For a million tokens. Put in your own.
prices:
  "*-mini*": {input: 0.15, output: 0.60}
  "*": {input: 2.50, output: 10}
