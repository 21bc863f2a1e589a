package dev.ratelimit.web.servlet;

import dev.ratelimit.web.AuthenticationMode;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletContext;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.servlet.AbstractFilterRegistrationBean;
import org.springframework.boot.web.servlet.RegistrationBean;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.boot.web.servlet.ServletContextInitializerBeans;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.context.WebApplicationContext;

/** Where the limiter's filters go, and what lies between the first of them and the application's handlers. */
final class FilterOrder {

    private static final Pattern CONTAINERS_OWN =
            Pattern.compile("(org\\.apache\\.tomcat|org\\.eclipse\\.jetty|io\\.undertow)\\..*");

    private final ApplicationContext context;
    private final int security;
    private final SingletonSupplier<AuthenticationMode> mode;

    FilterOrder(ApplicationContext context, boolean secured) {
        this.context = context;
        this.security = Binder.get(context.getEnvironment())
                .bind("spring.security.filter.order", Integer.class)
                .orElse(-100);
        this.mode = SingletonSupplier.of(() -> secured
                ? AuthenticationMode.SPRING_SECURITY
                : hasLaterFilters() ? AuthenticationMode.FILTERS : AuthenticationMode.NONE);
    }

    int beforeSecurity() {
        return Math.max(security, Ordered.HIGHEST_PRECEDENCE + 1) - 1;
    }

    int afterSecurity() {
        return Math.min(security, Ordered.LOWEST_PRECEDENCE - 1) + 1;
    }

    /** Ask only once the filters' beans exist. */
    AuthenticationMode mode() {
        return mode.obtain();
    }

    /** Where a filter's place cannot be told, it is taken to come later. */
    private boolean hasLaterFilters() {
        Set<String> ofBeans = new HashSet<>();
        for (ServletContextInitializer each : new ServletContextInitializerBeans(context)) {
            if (each instanceof AbstractFilterRegistrationBean<?> registration) {
                Filter filter = registration.isEnabled() ? registration.getFilter() : null;
                if (filter != null
                        && !(filter instanceof RateLimitFilter)
                        && !(filter instanceof AfterAuthenticationFilter)
                        && (registration.getOrder() >= beforeSecurity() || registration.isMatchAfter())) {
                    return true;
                }
                ofBeans.add(filter == null ? "" : filter.getClass().getName());
            } else if (!(each instanceof RegistrationBean)
                    && !each.getClass().getName().startsWith("org.springframework.boot.")) {
                return true;
            }
        }
        ServletContext container = context instanceof WebApplicationContext web ? web.getServletContext() : null;
        return container != null
                && container.getFilterRegistrations().values().stream()
                        .map(declared -> String.valueOf(declared.getClassName()))
                        .anyMatch(type -> !ofBeans.contains(type)
                                && !CONTAINERS_OWN.matcher(type).matches());
    }
}
