package dev.ratelimit.integration.ai;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.expression.Tokens;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.tokenizer.JTokkitTokenCountEstimator;
import org.springframework.ai.tokenizer.TokenCountEstimator;
import org.springframework.ai.tool.ToolCallback;

/** Estimates tokens with Spring AI's estimator. A long text is sampled, so that it takes no longer than a short one. */
final class TokenEstimates {

    private static final int SAMPLES = 8;
    private static final int SAMPLE_LENGTH = 256;

    /** Chat markup frames each message. */
    private static final int TOKENS_PER_MESSAGE = 4;

    private final TokenCountEstimator estimator = new JTokkitTokenCountEstimator();

    /** Its output is the most that the options allow, or 0 if they do not say. Images and sound are not estimated. */
    Tokens of(Prompt prompt) {
        StringBuilder text = new StringBuilder();
        prompt.getInstructions().forEach(message -> append(message, text));
        ChatOptions options = prompt.getOptions();
        if (options instanceof ToolCallingChatOptions withTools && withTools.getToolCallbacks() != null) {
            withTools.getToolCallbacks().stream()
                    .map(ToolCallback::getToolDefinition)
                    .forEach(tool -> text.append(tool.description()).append(tool.inputSchema()));
        }
        long input =
                of(text) + (long) TOKENS_PER_MESSAGE * prompt.getInstructions().size();
        return options == null
                ? new Tokens(input, 0, "")
                : new Tokens(input, Math.max(0, mostOutput(options)), requireNonNullElse(options.getModel(), ""));
    }

    /** OpenAI's reasoning models have an option of their own for it. */
    private static int mostOutput(ChatOptions options) {
        return VendorSignals.call(options, "getMaxCompletionTokens") instanceof Integer most
                ? most
                : requireNonNullElse(options.getMaxTokens(), 0);
    }

    static void append(Message message, StringBuilder text) {
        text.append(requireNonNullElse(message.getText(), ""));
        if (message instanceof AssistantMessage assistant) {
            assistant.getToolCalls().forEach(call -> text.append(call.name()).append(call.arguments()));
        } else if (message instanceof ToolResponseMessage tools) {
            tools.getResponses().forEach(response -> text.append(response.responseData()));
        }
    }

    long of(StringBuilder text) {
        if (text.length() <= SAMPLES * SAMPLE_LENGTH) {
            return count(text.toString());
        }
        StringBuilder sample = new StringBuilder();
        int stride = text.length() / SAMPLES;
        for (int part = 0; part < SAMPLES; part++) {
            // At random, so that nobody can put cheap text just where it is read.
            int start = part * stride + ThreadLocalRandom.current().nextInt(stride - SAMPLE_LENGTH + 1);
            sample.append(text, start, start + SAMPLE_LENGTH);
        }
        return count(sample.toString()) * text.length() / sample.length();
    }

    /** The estimator throws on the spelling of a special token, which a user may well type. */
    private long count(String text) {
        return estimator.estimate(text.replace("<|", "< "));
    }
}
