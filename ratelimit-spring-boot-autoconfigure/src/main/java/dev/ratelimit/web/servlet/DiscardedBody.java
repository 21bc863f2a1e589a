package dev.ratelimit.web.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;

/** Takes a body that must not follow, or replace, a refusal's. */
final class DiscardedBody extends ServletOutputStream {

    @Override
    public void write(int b) {}

    @Override
    public boolean isReady() {
        return true;
    }

    @Override
    public void setWriteListener(WriteListener listener) {}
}
