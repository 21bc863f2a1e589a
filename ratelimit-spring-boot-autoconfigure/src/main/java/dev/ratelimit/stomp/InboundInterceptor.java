package dev.ratelimit.stomp;

import dev.ratelimit.aop.CallOrigin;
import dev.ratelimit.security.Identities;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.MessageHandler;
import org.springframework.messaging.simp.SimpMessageHeaderAccessor;
import org.springframework.messaging.simp.annotation.support.SimpAnnotationMethodMessageHandler;
import org.springframework.messaging.support.ExecutorChannelInterceptor;

/** Tells a message's handler whose session it came on, and notes where each session hears of errors. */
final class InboundInterceptor implements ExecutorChannelInterceptor {

    /** It runs in the order of the session's frames, which their handlers do not. */
    @Override
    public Message<?> preSend(Message<?> message, MessageChannel channel) {
        ErrorSubscription.track(message.getHeaders());
        return message;
    }

    @Override
    public Message<?> beforeHandle(Message<?> message, MessageChannel channel, MessageHandler handler) {
        if (handler instanceof SimpAnnotationMethodMessageHandler) {
            Map<String, Object> session = SimpMessageHeaderAccessor.getSessionAttributes(message.getHeaders());
            CallOrigin handshake =
                    session != null && session.get(CallOrigin.SESSION_ATTRIBUTE) instanceof CallOrigin own
                            ? own
                            : new CallOrigin(null, null);
            // A CONNECT frame may have brought the credentials.
            CallOrigin.bind(
                    handshake.signedInAs(Identities.of(SimpMessageHeaderAccessor.getUser(message.getHeaders()))));
        }
        return message;
    }

    @Override
    public void afterMessageHandled(
            Message<?> message, MessageChannel channel, MessageHandler handler, @Nullable Exception failure) {
        if (handler instanceof SimpAnnotationMethodMessageHandler) {
            CallOrigin.bind(null);
        }
    }
}
