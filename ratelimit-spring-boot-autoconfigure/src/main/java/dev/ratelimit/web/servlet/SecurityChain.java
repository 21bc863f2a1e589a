package dev.ratelimit.web.servlet;

import static java.util.Objects.requireNonNull;

import jakarta.servlet.Filter;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.security.web.FilterChainProxy;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.AbstractAuthenticationProcessingFilter;
import org.springframework.security.web.header.HeaderWriterFilter;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** Spring Security's filters, if the application has them. */
final class SecurityChain {

    private static final boolean ON_CLASS_PATH = ClassUtils.isPresent(
            "org.springframework.security.web.FilterChainProxy", SecurityChain.class.getClassLoader());

    private final boolean present;
    private final SingletonSupplier<Chains> chains;

    SecurityChain(ListableBeanFactory beans) {
        this.present = ON_CLASS_PATH && Chains.exist(beans);
        this.chains = SingletonSupplier.of(() -> new Chains(beans));
    }

    boolean isPresent() {
        return present;
    }

    List<Filter> filtersFor(HttpServletRequest request) {
        return present ? chains.obtain().filtersFor(request) : List.of();
    }

    /** Gives a refusal that comes before its filters the security headers that they would have given the answer. */
    void writeHeaders(HttpServletRequest request, HttpServletResponse response) throws IOException {
        try {
            for (Filter filter : filtersFor(request)) {
                if (Chains.writesHeaders(filter)) {
                    filter.doFilter(request, response, (passed, answer) -> {});
                }
            }
        } catch (ServletException e) {
            throw new IOException(e);
        } catch (IllegalArgumentException malformedPath) {
            // No chain would have taken it.
        }
    }

    /**
     * Whether a login filter will take the request, whatever its content type, and even if a controller maps it too.
     */
    boolean isLogin(HttpServletRequest request, HttpServletResponse response) {
        try {
            return present && chains.obtain().isLogin(request, response);
        } catch (IllegalArgumentException malformedPath) {
            return false;
        }
    }

    /** A class of its own, so that it is loaded only with Spring Security. */
    private static final class Chains {

        /** Protected, and the only way to learn a login filter's URL. */
        private final Method requiresAuthentication = requireNonNull(ReflectionUtils.findMethod(
                AbstractAuthenticationProcessingFilter.class,
                "requiresAuthentication",
                HttpServletRequest.class,
                HttpServletResponse.class));

        private final List<SecurityFilterChain> all;
        private final List<Filter> logins;

        Chains(ListableBeanFactory beans) {
            ReflectionUtils.makeAccessible(requiresAuthentication);
            all = beans.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .toList();
            logins = all.stream()
                    .flatMap(chain -> chain.getFilters().stream())
                    .filter(AbstractAuthenticationProcessingFilter.class::isInstance)
                    .toList();
        }

        static boolean writesHeaders(Filter filter) {
            return filter instanceof HeaderWriterFilter;
        }

        static boolean exist(ListableBeanFactory beans) {
            return beans.getBeanNamesForType(SecurityFilterChain.class).length > 0
                    || beans.getBeanNamesForType(FilterChainProxy.class).length > 0;
        }

        List<Filter> filtersFor(HttpServletRequest request) {
            return all.stream()
                    .filter(chain -> chain.matches(request))
                    .findFirst()
                    .map(SecurityFilterChain::getFilters)
                    .orElse(List.of());
        }

        boolean isLogin(HttpServletRequest request, HttpServletResponse response) {
            for (Filter login : logins) {
                if (Boolean.TRUE.equals(
                        ReflectionUtils.invokeMethod(requiresAuthentication, login, request, response))) {
                    return true;
                }
            }
            return false;
        }
    }
}
