package dev.ratelimit.web.servlet;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.security.web.SecurityFilterChain;

/** Spring Security's filters, if the application has them. */
final class SecurityChain {

    private static final String BEAN = "springSecurityFilterChain";

    private final ListableBeanFactory beans;
    private final boolean present;

    SecurityChain(ListableBeanFactory beans) {
        this.beans = beans;
        this.present = beans.containsBean(BEAN);
    }

    boolean isPresent() {
        return present;
    }

    List<Filter> filtersFor(HttpServletRequest request) {
        return present ? Chains.filtersFor(request, beans) : List.of();
    }

    /** Apart, so that it is loaded only with Spring Security. */
    private static final class Chains {
        static List<Filter> filtersFor(HttpServletRequest request, ListableBeanFactory beans) {
            return beans.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .filter(chain -> chain.matches(request))
                    .findFirst()
                    .map(SecurityFilterChain::getFilters)
                    .orElse(List.of());
        }
    }
}
