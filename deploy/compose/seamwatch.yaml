web:
  public_url: http://127.0.0.1:9464

# The scripted sessions have one turn each, so nothing is lost by ending them soon.
sessions:
  turn_grace: 2s
  idle: 5s

# It holds, and gives the dashboards an assertion to show.
assertions:
  - id: fetch-before-paying
    pipelines: [invoice-desk]
    order:
      first: {tool: fetch_invoice}
      then: {tool: send_payment}
