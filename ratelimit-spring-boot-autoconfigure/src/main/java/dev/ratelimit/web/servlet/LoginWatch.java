package dev.ratelimit.web.servlet;

import dev.ratelimit.expression.Identities;
import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpSession;
import java.util.Enumeration;
import org.jspecify.annotations.Nullable;

/**
 * Notes a login by this very request. What the session holds afterwards is no evidence: another request with the same
 * cookie may have put it there.
 */
final class LoginWatch extends HttpServletRequestWrapper {

    private final Passage passage;

    LoginWatch(HttpServletRequest request, Passage passage) {
        super(request);
        this.passage = passage;
    }

    @Override
    public @Nullable HttpSession getSession() {
        return getSession(true);
    }

    /** Past authentication it is the session itself, which applications lock on. */
    @Override
    public @Nullable HttpSession getSession(boolean create) {
        HttpSession session = super.getSession(create);
        return session == null || passage.stage == Passage.Stage.THROUGH ? session : new Watched(session, passage);
    }

    private record Watched(HttpSession session, Passage passage) implements HttpSession {

        @Override
        public void setAttribute(String name, @Nullable Object value) {
            session.setAttribute(name, value);
            if (name.equals(Identities.SESSION_CONTEXT)) {
                passage.savedContext = value;
            }
        }

        @Override
        public @Nullable Object getAttribute(String name) {
            return session.getAttribute(name);
        }

        @Override
        public Enumeration<String> getAttributeNames() {
            return session.getAttributeNames();
        }

        @Override
        public void removeAttribute(String name) {
            session.removeAttribute(name);
        }

        @Override
        public String getId() {
            return session.getId();
        }

        @Override
        public long getCreationTime() {
            return session.getCreationTime();
        }

        @Override
        public long getLastAccessedTime() {
            return session.getLastAccessedTime();
        }

        @Override
        public ServletContext getServletContext() {
            return session.getServletContext();
        }

        @Override
        public void setMaxInactiveInterval(int seconds) {
            session.setMaxInactiveInterval(seconds);
        }

        @Override
        public int getMaxInactiveInterval() {
            return session.getMaxInactiveInterval();
        }

        @Override
        public void invalidate() {
            session.invalidate();
        }

        @Override
        public boolean isNew() {
            return session.isNew();
        }
    }
}
