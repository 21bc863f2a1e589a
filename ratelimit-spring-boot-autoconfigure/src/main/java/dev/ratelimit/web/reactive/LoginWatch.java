package dev.ratelimit.web.reactive;

import dev.ratelimit.expression.Identities;
import java.time.Duration;
import java.time.Instant;
import java.util.AbstractMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Mono;

/**
 * Notes a login by this very request. What the session holds afterwards is no evidence: another request with the same
 * cookie may have put it there.
 */
final class LoginWatch extends ServerWebExchangeDecorator {

    private final Passage passage;

    LoginWatch(ServerWebExchange exchange, Passage passage) {
        super(exchange);
        this.passage = passage;
    }

    @Override
    public Mono<WebSession> getSession() {
        return super.getSession().map(session -> passage.through ? session : new Watched(session, passage));
    }

    private record Watched(WebSession session, Passage passage) implements WebSession {

        @Override
        public Map<String, Object> getAttributes() {
            return new AbstractMap<>() {
                @Override
                public Set<Map.Entry<String, Object>> entrySet() {
                    return session.getAttributes().entrySet();
                }

                @Override
                public @Nullable Object put(String name, Object value) {
                    if (name.equals(Identities.SESSION_CONTEXT)) {
                        passage.savedContext = value;
                    }
                    return session.getAttributes().put(name, value);
                }
            };
        }

        @Override
        public String getId() {
            return session.getId();
        }

        @Override
        public void start() {
            session.start();
        }

        @Override
        public boolean isStarted() {
            return session.isStarted();
        }

        @Override
        public Mono<Void> changeSessionId() {
            return session.changeSessionId();
        }

        @Override
        public Mono<Void> invalidate() {
            return session.invalidate();
        }

        @Override
        public Mono<Void> save() {
            return session.save();
        }

        @Override
        public boolean isExpired() {
            return session.isExpired();
        }

        @Override
        public Instant getCreationTime() {
            return session.getCreationTime();
        }

        @Override
        public Instant getLastAccessTime() {
            return session.getLastAccessTime();
        }

        @Override
        public void setMaxIdleTime(Duration time) {
            session.setMaxIdleTime(time);
        }

        @Override
        public Duration getMaxIdleTime() {
            return session.getMaxIdleTime();
        }
    }
}
