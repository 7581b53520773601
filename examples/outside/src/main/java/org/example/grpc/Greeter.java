package org.example.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** An ordinary gRPC service, which knows nothing of RDMA. Its messages are text, so it needs no generated code. */
final class Greeter {
    static final MethodDescriptor<String, String> GREET = method("Greet", MethodType.UNARY);
    static final MethodDescriptor<String, String> GREET_EACH = method("GreetEach", MethodType.BIDI_STREAMING);

    private Greeter() {}

    static ServerServiceDefinition service() {
        return ServerServiceDefinition.builder("Greeter")
                .addMethod(GREET, ServerCalls.asyncUnaryCall(Greeter::greet))
                .addMethod(GREET_EACH, ServerCalls.asyncBidiStreamingCall(Greeter::greetEach))
                .build();
    }

    private static void greet(String name, StreamObserver<String> greetings) {
        greetings.onNext("Hello, " + name);
        greetings.onCompleted();
    }

    private static StreamObserver<String> greetEach(StreamObserver<String> greetings) {
        return new StreamObserver<>() {
            @Override
            public void onNext(String name) {
                greetings.onNext("Hello, " + name);
            }

            @Override
            public void onError(Throwable cause) {
                // The client has gone, so there is nobody to tell.
            }

            @Override
            public void onCompleted() {
                greetings.onCompleted();
            }
        };
    }

    private static MethodDescriptor<String, String> method(String name, MethodType type) {
        return MethodDescriptor.newBuilder(new Text(), new Text())
                .setFullMethodName("Greeter/" + name)
                .setType(type)
                .build();
    }

    private static final class Text implements MethodDescriptor.Marshaller<String> {
        @Override
        public InputStream stream(String text) {
            return new ByteArrayInputStream(text.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
            try {
                return new String(bytes.readAllBytes(), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
