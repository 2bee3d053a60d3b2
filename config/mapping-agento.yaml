# Spans from Agento, a hand-written pipeline in which each model call is a role: plan, draft, critique, revise.
mapping:
  spans:
    - named: llm.*
      kind: model
      agent: ${agento.step_type}
      input: |
        ${agento.user_goal}
        ${agento.instructions}
        ${agento.draft_content}
      output: ${gen_ai.response.content}
      partial: true # the prompt itself is not recorded, only some of what went into it
    - named: agento.* # marked as agents, but they are the pipeline's phases
      kind: other
