package dev.ratelimit.sample;

import dev.ratelimit.client.ChatRateLimiter;
import java.util.List;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Questions to a language model, paid for by the token. */
@RestController
class QuestionController {

    private final ChatClient chat;

    QuestionController(ChatRateLimiter limiter) {
        this.chat = ChatClient.builder(new EchoModel())
                .defaultAdvisors(limiter.advisor("tokens"))
                .build();
    }

    @PostMapping("/api/question")
    @Nullable
    String answer(@RequestBody String question) {
        return chat.prompt().user(question).call().content();
    }

    /** Needs no account: it repeats the question, and reports a token for each word. */
    private static final class EchoModel implements ChatModel {

        @Override
        public ChatResponse call(Prompt prompt) {
            String question = prompt.getContents();
            int words = new StringTokenizer(question).countTokens();
            return new ChatResponse(
                    List.of(new Generation(new AssistantMessage(question))),
                    ChatResponseMetadata.builder()
                            .usage(new DefaultUsage(words, words))
                            .build());
        }
    }
}
