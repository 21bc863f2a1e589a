package dev.ratelimit.actuate;

import java.security.Principal;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationArgumentResolver;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvoker;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.invoke.OperationParameters;

/**
 * Hands an operation its {@link Arguments} whole. Actuator's own binding goes by the names of Java parameters, so it
 * drops unknown fields in silence and cannot bind {@code for}.
 */
final class ArgumentsAdvisor implements OperationInvokerAdvisor {

    @Override
    public OperationInvoker apply(
            EndpointId endpoint, OperationType type, OperationParameters parameters, OperationInvoker invoker) {
        if (parameters.stream().noneMatch(parameter -> parameter.getType() == Arguments.class)) {
            return invoker;
        }
        return context -> {
            Arguments arguments = new Arguments(context.getArguments(), context.resolveArgument(Principal.class));
            return invoker.invoke(new InvocationContext(
                    SecurityContext.NONE,
                    context.getArguments(),
                    OperationArgumentResolver.of(Arguments.class, () -> arguments)));
        };
    }
}
