package com.example;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimited;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.springframework.stereotype.Service;

/** It has the shape of a generated service, whose final {@code bindService} binds the proxy. */
@Service
public class Greeter implements BindableService {

    static final MethodDescriptor<String, String> GREET = MethodDescriptor.newBuilder(new Text(), new Text())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("Greeter/Greet")
            .build();

    @RateLimited(limit = "1/h", key = "#name", fallback = "refuse")
    public void greet(String name, StreamObserver<String> reply) {
        reply.onNext("Hello");
        reply.onCompleted();
    }

    @SuppressWarnings("unused") // The limiter calls it.
    private void refuse(String name, StreamObserver<String> reply, Decision decision) {
        reply.onError(Status.RESOURCE_EXHAUSTED
                .withDescription("Wait " + BackOffice.secondsToWait(decision) + " s")
                .asException());
    }

    @Override
    public final ServerServiceDefinition bindService() {
        return ServerServiceDefinition.builder("Greeter")
                .addMethod(GREET, ServerCalls.asyncUnaryCall(this::greet))
                .build();
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {

        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
            try {
                return new String(bytes.readAllBytes(), StandardCharsets.UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
