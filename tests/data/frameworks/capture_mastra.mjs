// Mastra agents, each of which has the next as a sub-agent.
//
// npm install @mastra/core @mastra/observability @mastra/otel-exporter @opentelemetry/exporter-trace-otlp-proto zod
// python capture.py mastra node capture_mastra.mjs | xz > mastra-builtin/healthy.jsonl.xz

process.env.MASTRA_TELEMETRY_DISABLED = "1";
const { Mastra } = await import("@mastra/core");
const { Agent } = await import("@mastra/core/agent");
const { createTool } = await import("@mastra/core/tools");
const { Observability } = await import("@mastra/observability");
const { OtelExporter } = await import("@mastra/otel-exporter");
const { z } = await import("zod");

const url = process.env.DESK_URL;
const model = { id: "library/gpt-4o", url: `${url}/v1`, apiKey: "unused" };
const find_loan = createTool({
  id: "find_loan",
  description: "Look a loan up.",
  inputSchema: z.object({ loan_id: z.string() }),
  execute: async ({ loan_id }) => ({ loan_id, due: "2027-03-14", fine: 12.5, currency: "EUR" }),
});
const renew_loan = createTool({
  id: "renew_loan",
  description: "Renew a loan and charge its fine.",
  inputSchema: z.object({ loan_id: z.string(), fine: z.number() }),
  execute: async ({ loan_id, fine }) => ({ loan_id, charged: fine, status: "renewed" }),
});
const agent = (name, tools, agents) =>
  new Agent({ id: name, name, instructions: `You are the ${name} agent of a library.`, model, tools, agents });

const ledger = agent("ledger", { renew_loan });
const rules = agent("rules", {}, { ledger });
const desk = agent("desk", { find_loan }, { rules });
const exporter = new OtelExporter({ provider: { custom: { endpoint: `${url}/v1/traces`, protocol: "http/protobuf" } } });
const observability = new Observability({ configs: { otel: { serviceName: "library-desk", exporters: [exporter] } } });
const mastra = new Mastra({ agents: { desk, rules, ledger }, observability });
await mastra.getAgent("desk").generate("Please renew loan LN-48213.", { memory: { thread: "session-1", resource: "reader" } });
await observability.shutdown();
