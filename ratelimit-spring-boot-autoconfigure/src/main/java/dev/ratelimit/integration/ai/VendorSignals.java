package dev.ratelimit.integration.ai;

import dev.ratelimit.web.client.RemoteLimit;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.metadata.RateLimit;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds what a vendor has said of its limits, in the forms that Spring AI passes on. */
final class VendorSignals {

    /** Spring AI 1.1 keeps only the status and the body of a refusal, in this message. */
    private static final Pattern REFUSAL = Pattern.compile("(?:HTTP )?429 - ");

    private static final int MAX_DEPTH = 8;

    record Response(int status, HttpHeaders headers) {}

    private VendorSignals() {}

    static List<RemoteLimit> limitsIn(@Nullable RateLimit stated) {
        return stated == null
                ? List.of()
                : Stream.concat(
                                limit(
                                        stated.getRequestsLimit(),
                                        stated.getRequestsRemaining(),
                                        stated.getRequestsReset(),
                                        true),
                                limit(
                                        stated.getTokensLimit(),
                                        stated.getTokensRemaining(),
                                        stated.getTokensReset(),
                                        false))
                        .toList();
    }

    /** What is not known is given as null or as 0, even for the limit itself. */
    private static Stream<RemoteLimit> limit(
            @Nullable Long limit, @Nullable Long remaining, @Nullable Duration reset, boolean countsCalls) {
        return limit == null || limit <= 0 || remaining == null || remaining < 0 || reset == null || reset.isNegative()
                ? Stream.empty()
                : Stream.of(new RemoteLimit(limit, remaining, reset, countsCalls));
    }

    /** The vendor's answer that a failure stands for, if any. */
    static @Nullable Response responseIn(Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_DEPTH; depth++, cause = cause.getCause()) {
            // Each client has an exception of its own, and none of them is a dependency.
            if (call(cause, "statusCode") instanceof Integer status) {
                return new Response(status, sdkHeaders(call(cause, "headers")));
            }
            if (call(cause, "getStatusCode") instanceof HttpStatusCode status
                    && call(cause, "getHeaders") instanceof HttpHeaders headers) {
                return new Response(status.value(), headers);
            }
            if (REFUSAL.matcher(String.valueOf(cause.getMessage())).lookingAt()) {
                return new Response(HttpStatus.TOO_MANY_REQUESTS.value(), new HttpHeaders());
            }
        }
        return null;
    }

    /** OpenAI's and Anthropic's SDKs have the same shape. */
    private static HttpHeaders sdkHeaders(@Nullable Object ofSdk) {
        HttpHeaders headers = new HttpHeaders();
        if (call(ofSdk, "names") instanceof Set<?> names) {
            for (Object name : names) {
                if (call(ofSdk, "values", name.toString()) instanceof List<?> values) {
                    values.forEach(value -> headers.add(name.toString(), value.toString()));
                }
            }
        }
        return headers;
    }

    /** Null if the target has no such public method. */
    static @Nullable Object call(@Nullable Object target, String name, String... arguments) {
        Method method = target == null
                ? null
                : ClassUtils.getMethodIfAvailable(
                        target.getClass(),
                        name,
                        Stream.of(arguments).map(String::getClass).toArray(Class<?>[]::new));
        return method == null || !method.canAccess(target)
                ? null
                : ReflectionUtils.invokeMethod(method, target, (Object[]) arguments);
    }
}
