// Three Spring AI chat clients in a row, with the observation handlers and the filter that Spring Boot would set up.
//
// lib/ holds spring-ai-openai, spring-ai-client-chat, micrometer-tracing-bridge-otel, opentelemetry-exporter-otlp
// and what they depend on.
// javac -parameters -cp 'lib/*' -d classes CaptureSpringAi.java
// python capture.py chain java -cp 'classes:lib/*' CaptureSpringAi | xz > spring_ai-builtin/healthy.jsonl.xz

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.exporter.otlp.http.trace.OtlpHttpSpanExporter;
import io.opentelemetry.sdk.resources.Resource;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.BatchSpanProcessor;
import java.util.List;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.openai.api.OpenAiApi;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.observation.ToolCallingContentObservationFilter;

public class CaptureSpringAi {
    public record Loan(String loan_id, String due, double fine, String currency) {}

    public record Renewal(String loan_id, double charged, String status) {}

    @Tool(description = "Look a loan up.")
    public Loan find_loan(String loan_id) {
        return new Loan(loan_id, "2027-03-14", 12.5, "EUR");
    }

    @Tool(description = "Renew a loan and charge its fine.")
    public Renewal renew_loan(String loan_id, double fine) {
        return new Renewal(loan_id, fine, "renewed");
    }

    public static void main(String[] arguments) {
        var url = System.getenv("DESK_URL");
        var exporter = OtlpHttpSpanExporter.builder().setEndpoint(url + "/v1/traces").build();
        var provider = SdkTracerProvider.builder()
            .setResource(Resource.builder().put("service.name", "library-desk").build())
            .addSpanProcessor(BatchSpanProcessor.builder(exporter).build())
            .build();
        var tracer = new OtelTracer(provider.get("org.springframework.boot"), new OtelCurrentTraceContext(), event -> {});
        var registry = ObservationRegistry.create();
        registry.observationConfig()
            .observationHandler(new DefaultTracingObservationHandler(tracer))
            .observationFilter(new ToolCallingContentObservationFilter());
        var model = OpenAiChatModel.builder()
            .openAiApi(OpenAiApi.builder().baseUrl(url).apiKey("unused").build())
            .defaultOptions(OpenAiChatOptions.builder().model("gpt-4o").build())
            .toolCallingManager(ToolCallingManager.builder().observationRegistry(registry).build())
            .observationRegistry(registry)
            .build();
        Observation.createNotStarted("request", registry).observe(() -> {
            var message = "Please renew loan LN-48213.";
            for (var name : List.of("desk", "rules", "ledger")) {
                var request = ChatClient.create(model, registry).prompt()
                    .system("You are the " + name + " agent of a library.")
                    .user(message)
                    .advisors(advisor -> advisor.param("chat_memory_conversation_id", "session-1"))
                    .tools(new CaptureSpringAi());
                // Spring AI names no agents and puts no messages in spans, so the application does.
                var visit = Observation.createNotStarted(name, registry)
                    .lowCardinalityKeyValue("seamwatch.agent", name)
                    .highCardinalityKeyValue("seamwatch.input", message);
                message = visit.observe(() -> {
                    var answer = request.call().content();
                    visit.highCardinalityKeyValue("seamwatch.output", answer);
                    return answer;
                });
            }
        });
        provider.close();
        System.exit(0);
    }
}
