apiVersion: v2
name: seamwatch
description: Watches the handoffs between LLM agents in OpenTelemetry traces, and names the change that broke one.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
keywords: [opentelemetry, llm, agents, monitoring]
