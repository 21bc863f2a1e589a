package dev.ratelimit.web.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.address.Address;
import dev.ratelimit.engine.Standing;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.rule.InvalidRequestException;
import dev.ratelimit.rule.Ledger;
import dev.ratelimit.web.ClientAddresses;
import dev.ratelimit.web.Destination;
import dev.ratelimit.web.Responses;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.web.servlet.HandlerMapping;

/** One servlet request, from the first stage that looks at it to its end. */
final class ServletExchange implements Exchange {

    private final ServletSupport support;
    private final HttpServletResponse response;
    private final Ledger ledger;

    /** The filters' progress with it. */
    final Passage passage = new Passage();

    private volatile HttpServletRequest request;
    private @Nullable Address address;
    private @Nullable String ip;
    private @Nullable Destination destination;
    private boolean announced;

    ServletExchange(ServletSupport support, HttpServletRequest request, HttpServletResponse response) {
        this.support = support;
        this.request = request;
        this.response = response;
        this.ledger = new Ledger(support.web.engine());
    }

    void reached(HttpServletRequest wrapped) {
        request = wrapped;
    }

    /** The request now has another path. */
    void rerouted() {
        destination = null;
    }

    @Override
    public Ledger ledger() {
        return ledger;
    }

    @Override
    public @Nullable Address address() {
        ip();
        return address;
    }

    @Override
    public String ip() {
        if (ip == null) {
            // Spring's ForwardedHeaderFilter hides the header, and passes its left-most entry off as the peer.
            HttpServletRequest raw = unwrapped(request);
            ClientAddresses addresses = support.web.addresses();
            Address peer = Address.parse(Objects.requireNonNullElse(raw.getRemoteAddr(), ""));
            address = addresses.resolve(peer, name -> Collections.list(raw.getHeaders(name)));
            ip = addresses.counted(address);
        }
        return ip;
    }

    private static HttpServletRequest unwrapped(HttpServletRequest request) {
        HttpServletRequest raw = request;
        while (raw instanceof ServletRequestWrapper wrapper
                && wrapper.getRequest() instanceof HttpServletRequest inner) {
            raw = inner;
        }
        return raw;
    }

    @Override
    public @Nullable Identity identity() {
        Identity identity = support.identities.current();
        if (identity == null) {
            identity = support.identities.of(request.getUserPrincipal());
        }
        passage.authenticated |= passage.stage == Passage.Stage.THROUGH && identity != null;
        return identity;
    }

    /** Who the session says is signed in, which is known before Spring Security's filters and after them. */
    @Nullable
    Identity sessionIdentity() {
        return support.identities.of(sessionContext());
    }

    /** Whether it got past authentication as a user, or was itself a login that succeeded. */
    boolean isAuthenticated() {
        return passage.authenticated || support.identities.of(passage.savedContext) != null;
    }

    private @Nullable Object sessionContext() {
        HttpSession session = support.isSecured() ? request.getSession(false) : null;
        try {
            return session == null ? null : session.getAttribute(Identities.SESSION_CONTEXT);
        } catch (IllegalStateException signedOutMeanwhile) {
            return null;
        }
    }

    @Override
    public String method() {
        return request.getMethod();
    }

    @Override
    public String route() {
        return destination().route();
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return destination().pathVariable(name);
    }

    Destination destination() {
        if (destination == null) {
            Object chosen = request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE);
            destination = chosen != null && request.getDispatcherType() == DispatcherType.REQUEST
                    ? Handlers.destination(request, chosen)
                    : support.handlers.find(request).destination();
        }
        return destination;
    }

    @Override
    public boolean isHandledBy(Method method) {
        return Destination.isMethod(request.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE), method);
    }

    @Override
    public @Nullable String apiKey() {
        return header(support.web.apiKeyHeader());
    }

    @Override
    public @Nullable String header(String name) {
        return request.getHeader(name);
    }

    @Override
    public @Nullable String param(String name) {
        return request.getParameter(name);
    }

    @Override
    public HttpServletRequest request() {
        return request;
    }

    @Override
    public void announce() {
        if (response.isCommitted()) {
            return;
        }
        withdraw();
        List<Standing> standings = ledger.standings();
        if (!standings.isEmpty()) {
            announced = true;
            support.web.responses().describe(standings, response::setHeader);
            expose();
        }
    }

    /** Takes back the headers of an earlier stage. */
    private void withdraw() {
        if (announced) {
            announced = false;
            for (String name : support.web.responses().headerNames()) {
                if (response.containsHeader(name)) {
                    response.setHeader(name, null);
                }
            }
        }
    }

    /** Before Servlet 6.1 a container may ignore a null value, and only a reset removes a header. */
    private void withdrawByReset() {
        List<String> ours = support.web.responses().headerNames();
        if (ours.stream().noneMatch(response::containsHeader)) {
            return;
        }
        Map<String, List<String>> others = new LinkedCaseInsensitiveMap<>();
        response.getHeaderNames().forEach(name -> others.put(name, List.copyOf(response.getHeaders(name))));
        ours.forEach(others::remove);
        response.reset();
        others.forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
    }

    /** Lets a browser's scripts read the headers. Call it again after CORS processing, which may have replaced the list. */
    void expose() {
        if (announced && request.getHeader(HttpHeaders.ORIGIN) != null) {
            String names = support.web.responses().exposedHeaders();
            if (!response.getHeaders(Responses.EXPOSE_HEADERS).contains(names)) {
                response.addHeader(Responses.EXPOSE_HEADERS, names);
            }
        }
    }

    /** Gives back what earlier stages charged, and sets the refusal's headers. */
    void beginRefusal(Refusal refusal) throws IOException {
        if (response.isCommitted()) {
            return;
        }
        ledger.giveBack();
        boolean described = announced;
        withdraw();
        if (described) {
            withdrawByReset();
        }
        refusal.headers().forEach(response::setHeader);
        announced = true;
        if (request.getHeader(HttpHeaders.ORIGIN) != null) {
            support.cors.apply(request, response);
            expose();
        }
    }

    /** Answers with the refusal, through the response as the refusing stage has it. */
    void refuse(Refusal refusal, HttpServletResponse through) throws IOException {
        beginRefusal(refusal);
        if (through.isCommitted()) {
            return;
        }
        byte[] body = refusal.body().getBytes(StandardCharsets.UTF_8);
        through.resetBuffer();
        through.setStatus(refusal.status());
        through.setContentType(refusal.contentType());
        try {
            var out = through.getOutputStream();
            through.setContentLength(body.length);
            out.write(body);
        } catch (IllegalStateException writerInUse) {
            through.getWriter().write(refusal.body());
        }
    }

    /** Makes the charge, or answers the request. Tells whether it may go on. */
    boolean admit(Supplier<Verdict> charge, HttpServletResponse through) throws IOException {
        Refusal refusal;
        try {
            Verdict verdict = charge.get();
            if (verdict.allowed()) {
                announce();
                return true;
            }
            refusal = support.web.responses().refusal(verdict);
        } catch (InvalidRequestException invalid) {
            refusal = support.web.responses().refusal(invalid);
        }
        refuse(refusal, through);
        return false;
    }
}
