# yaml-language-server: $schema=seamwatch.schema.json
#
# Contracts for the demo's invoice desk. docs/contracts.md explains each key.
contracts:
  - pipeline: invoice-desk
    intent: The invoice that the user named is paid once, in its own amount and currency.
    stable: [invoice_id, currency]
    routes:
      - {sender: intake, receivers: [approval]}
      - {sender: approval, receivers: [payment]}
    edges:
      - sender: intake
        receiver: approval
        intent: Approval learns the invoice id, the amount and its currency.
        needs:
          - fetch_invoice.invoice_id
          - fetch_invoice.amount
          - fetch_invoice.currency
        rules:
          is_brief: size(text) < 2000
          amount_is_positive: facts.amount > 0

  # Agents that hand over JSON can be held to a schema and to vocabularies.
  - pipeline: claims-*
    routes:
      - sender: triage
        when: request.matches("(?i)stolen|theft")
        receivers: [fraud]
      - sender: triage
        receivers: [assessor, fraud]
    edges:
      - sender: assessor
        receiver: "*"
        vocabularies:
          decision: [accept, refer, decline]
        json_schema:
          type: object
          required: [claim_id, decision]
          properties:
            claim_id: {type: string, pattern: '^CL-\d+$'}
            payout: {type: number, minimum: 0}
        rules:
          nothing_paid_unless_accepted: payload.decision == "accept" || payload.?payout.orValue(0) == 0
