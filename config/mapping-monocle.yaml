# Spans from Monocle (monocle_apptrace), which has its own attributes and keeps text in span events.
mapping:
  session: scope.agentic.session
  spans:
    - having: {span.type: agentic.invocation}
      kind: agent
      agent: ${entity.1.name|entity.0.name} # numbered attributes, or one list
      input: ${input}
      output: ${response}
      partial: true # an agent's span has the user's request, without the history
    - having: {span.type: agentic.tool.invocation}
      kind: tool
      name: ${entity.1.name|entity.0.name}
      input: ${input}
      output: ${response}
    - having: {span.type: inference.modelapi} # the inner half of a call that is recorded twice
      kind: other
    - having: {span.type: inference*}
      kind: model
      name: ${entity.2.name|entity.1.name}
      input: ${input}
      output: ${response}
      partial: true # tool results are left out of the recorded history
