package dev.ratelimit.web.servlet;

import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;

/**
 * A posted form that {@code param(…)} can read without using up the body, as the container's own parsing would. Until
 * {@link #keepBody} is called it changes nothing.
 */
final class FormRequest extends HttpServletRequestWrapper {

    /** Containers stop at so many too. */
    private static final int MAX_FIELDS = 10_000;

    private final int maxBytes;
    private boolean bodyTaken;
    private @Nullable BufferedReader reader;
    private @Nullable ServletInputStream replay;
    private final MultiValueMap<String, String> fields = new LinkedMultiValueMap<>();

    FormRequest(HttpServletRequest request, int maxBytes) {
        super(request);
        this.maxBytes = maxBytes;
    }

    static boolean isOne(HttpServletRequest request) {
        return request.getMethod().equals("POST")
                && StringUtils.startsWithIgnoreCase(
                        request.getContentType(), MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    /** Past the container's limit on a form the fields are left unread, as the container leaves them. */
    void keepBody() throws IOException {
        if (bodyTaken) {
            return;
        }
        ServletInputStream original = getInputStream();
        byte[] start = original.readNBytes(maxBytes + 1);
        if (start.length == 0) {
            return;
        }
        replay = new Replay(new SequenceInputStream(new ByteArrayInputStream(start), original), original, start.length);
        // A mock request gives the form's fields whether or not its body has been read.
        int inQuery = StringUtils.tokenizeToStringArray(getQueryString(), "&").length;
        if (start.length <= maxBytes
                && super.getParameterMap().values().stream()
                                .mapToInt(values -> values.length)
                                .sum()
                        <= inQuery) {
            StringTokenizer pairs = new StringTokenizer(new String(start, charset()), "&");
            for (int i = 0; i < MAX_FIELDS && pairs.hasMoreTokens(); i++) {
                add(pairs.nextToken().split("=", 2));
            }
        }
    }

    private void add(String[] sides) {
        try {
            fields.add(
                    URLDecoder.decode(sides[0], charset()),
                    sides.length == 1 ? "" : URLDecoder.decode(sides[1], charset()));
        } catch (IllegalArgumentException malformed) {
            // A container passes over such a pair too.
        }
    }

    private Charset charset() {
        String name = getCharacterEncoding();
        return name != null && Charset.isSupported(name) ? Charset.forName(name) : StandardCharsets.ISO_8859_1;
    }

    @Override
    public ServletInputStream getInputStream() throws IOException {
        bodyTaken = true;
        return replay != null ? replay : super.getInputStream();
    }

    @Override
    public BufferedReader getReader() throws IOException {
        if (reader == null) {
            reader = bodyTaken
                    ? new BufferedReader(new InputStreamReader(getInputStream(), charset()))
                    : super.getReader();
            bodyTaken = true;
        }
        return reader;
    }

    @Override
    public Map<String, String[]> getParameterMap() {
        if (fields.isEmpty()) {
            return super.getParameterMap();
        }
        // Joined each time, since a forward adds parameters of its own.
        Map<String, String[]> all = new LinkedHashMap<>(super.getParameterMap());
        fields.keySet().forEach(name -> all.put(name, getParameterValues(name)));
        return Collections.unmodifiableMap(all);
    }

    @Override
    public Enumeration<String> getParameterNames() {
        return Collections.enumeration(getParameterMap().keySet());
    }

    @Override
    public String @Nullable [] getParameterValues(String name) {
        List<String> posted = fields.get(name);
        return posted == null
                ? super.getParameterValues(name)
                : StringUtils.concatenateStringArrays(super.getParameterValues(name), posted.toArray(String[]::new));
    }

    @Override
    public @Nullable String getParameter(String name) {
        String[] values = getParameterValues(name);
        return values == null || values.length == 0 ? null : values[0];
    }

    private static final class Replay extends ServletInputStream {

        private final InputStream body;
        private final ServletInputStream original;
        private long kept;

        Replay(InputStream body, ServletInputStream original, long kept) {
            this.body = body;
            this.original = original;
            this.kept = kept;
        }

        @Override
        public int read() throws IOException {
            kept--;
            return body.read();
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = body.read(into, offset, length);
            kept -= count;
            return count;
        }

        @Override
        public boolean isFinished() {
            return kept <= 0 && original.isFinished();
        }

        @Override
        public boolean isReady() {
            return true;
        }

        @Override
        public void setReadListener(ReadListener listener) {
            try {
                listener.onDataAvailable();
                listener.onAllDataRead();
            } catch (IOException failure) {
                listener.onError(failure);
            }
        }
    }
}
