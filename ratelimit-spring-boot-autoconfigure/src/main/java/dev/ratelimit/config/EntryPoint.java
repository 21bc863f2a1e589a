package dev.ratelimit.config;

import dev.ratelimit.aop.LimitAnnotations;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.expression.Expression;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/**
 * A framework that calls an annotated method and has no adapter, and what a limit therefore cannot do there. Types are
 * known by name, so that none is a dependency.
 *
 * @param name the method's kind, to begin a sentence
 * @param answer how a fallback tells the remote caller of a refusal; null if no caller waits for an answer
 * @param onEventLoop whether the method is called on a thread that must not wait
 */
record EntryPoint(String name, Known known, @Nullable String answer, boolean onEventLoop) {

    /** What can be known about the caller. */
    enum Known {
        NOTHING,
        USER,
        REQUEST
    }

    private static final String ASYNC = "org.springframework.scheduling.annotation.Async";
    private static final String MESSAGING = "org.springframework.messaging.";

    /** None for a method that only a web stack, an adapter's framework or other beans call. */
    static List<EntryPoint> of(Method method, Class<?> type, ListableBeanFactory beans) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        MergedAnnotations ofType = MergedAnnotations.from(type, SearchStrategy.TYPE_HIERARCHY);
        List<EntryPoint> found = new ArrayList<>();
        for (String annotation : UnattendedMethods.ANNOTATIONS) {
            if (annotations.isPresent(annotation)) {
                String name = "A method with @" + ClassUtils.getShortName(annotation);
                found.add(new EntryPoint(name, Known.NOTHING, null, false));
            }
        }
        if (annotations.isPresent(ASYNC) || ofType.isPresent(ASYNC)) {
            found.add(new EntryPoint("An @Async method", Known.USER, null, false));
        }
        if (isRSocket(annotations, beans)) {
            found.add(new EntryPoint("An RSocket handler", Known.USER, "returns an error", true));
        }
        if (isGrpc(method, type)) {
            found.add(new EntryPoint("A gRPC method", Known.USER, "answers RESOURCE_EXHAUSTED", false));
        }
        if (annotations.isPresent("jakarta.ws.rs.HttpMethod")) {
            // The servlet adapter is what reads the request.
            boolean adapted = ClassUtils.isPresent("org.springframework.web.servlet.DispatcherServlet", null);
            found.add(new EntryPoint("A Jersey resource", adapted ? Known.REQUEST : Known.USER, "answers 429", false));
        }
        if (isSoap(annotations)) {
            found.add(new EntryPoint("A SOAP endpoint", Known.REQUEST, "throws a fault", false));
        }
        return found;
    }

    /** STOMP has the same annotation, and an adapter. */
    private static boolean isRSocket(MergedAnnotations annotations, ListableBeanFactory beans) {
        return annotations.isPresent(MESSAGING + "rsocket.annotation.ConnectMapping")
                || annotations.isPresent(MESSAGING + "rsocket.service.RSocketExchange")
                || (annotations.isPresent(MESSAGING + "handler.annotation.MessageMapping")
                        && hasBean(beans, MESSAGING + "rsocket.annotation.support.RSocketMessageHandler")
                        && !hasBean(beans, MESSAGING + "simp.annotation.support.SimpAnnotationMethodMessageHandler"));
    }

    private static boolean hasBean(ListableBeanFactory beans, String type) {
        return ClassUtils.isPresent(type, null)
                && BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                                        beans, ClassUtils.resolveClassName(type, null), true, false)
                                .length
                        > 0;
    }

    private static boolean isGrpc(Method method, Class<?> type) {
        return ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                        .anyMatch(each -> each.getName().equals("io.grpc.BindableService"))
                && Stream.of(method.getParameterTypes())
                        .anyMatch(each -> each.getName().equals("io.grpc.stub.StreamObserver"));
    }

    private static boolean isSoap(MergedAnnotations annotations) {
        return Stream.of(
                        "server.endpoint.annotation.PayloadRoot",
                        "soap.server.endpoint.annotation.SoapAction",
                        "soap.addressing.server.annotation.Action")
                .anyMatch(each -> annotations.isPresent("org.springframework.ws." + each));
    }

    void checkResult(Method method, String site, Problems problems) {
        if (onEventLoop && !LimitAnnotations.chargesAtSubscription(method)) {
            problems.add(site, null, name + " runs on a thread that must not wait. Make it return a Mono or Flux.");
        }
    }

    void check(Policy policy, boolean hasFallback, Declaration declared) {
        Expression key = policy.keyExpression();
        // Adaptive concurrency keeps no allowance for a key.
        declared.refuseIf(
                !policy.definition().adaptive() && !canResolve(key),
                "key",
                key,
                name + " runs with no " + (known == Known.USER ? "request" : "request or user")
                        + ", so callers would share one allowance. Key it on an #argument"
                        + (known == Known.USER ? " or on user" : "") + ", or set key = \"global\" if that is meant.");
        declared.refuseIf(
                answer != null && !hasFallback,
                "fallback",
                null,
                name + " would report a refusal as a failure of the server, with no wait."
                        + " Name a fallback that takes the Decision and " + answer + ".");
    }

    private boolean canResolve(Expression key) {
        boolean needsAddress = key.needsRequest() || key.uses("client");
        return switch (known) {
            case REQUEST -> true;
            case USER -> !needsAddress;
            case NOTHING -> !needsAddress && Expression.USER.stream().noneMatch(key::uses);
        };
    }
}
