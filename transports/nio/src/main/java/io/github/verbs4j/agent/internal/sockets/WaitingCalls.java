package io.github.verbs4j.agent.internal.sockets;

import io.github.verbs4j.agent.internal.patch.Redirect;
import io.github.verbs4j.stream.internal.Wait;
import java.io.FileDescriptor;
import java.lang.invoke.MethodHandle;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The waits of blocking sockets and channels. The JDK tries its call again after each, so a wait may end early. */
final class WaitingCalls {
    private static final long FOREVER = Long.MAX_VALUE / 2;

    private WaitingCalls() {}

    /** For a platform thread. -1 is for ever. */
    @Redirect(
            call = "Net.poll",
            in = {"SelChImpl", "NioSocketImpl"},
            withCaller = true)
    static int poll(MethodHandle original, FileDescriptor socket, int event, long millis, Object caller)
            throws Throwable {
        Endpoint endpoint = Descriptor.endpointOf(socket);
        if (endpoint == null) {
            return (int) original.invokeExact(socket, event, millis);
        }
        await(endpoint, event, TimeUnit.MILLISECONDS.toNanos(millis), caller);
        return event;
    }

    /** For a virtual thread. */
    @Redirect(
            call = "Poller.poll",
            in = {"SelChImpl", "NioSocketImpl"},
            withCaller = true)
    static void poll(MethodHandle original, int socket, int event, long nanos, BooleanSupplier isOpen, Object caller)
            throws Throwable {
        Endpoint endpoint = Descriptor.endpointOf(socket);
        if (endpoint == null) {
            original.invokeExact(socket, event, nanos, isOpen);
        } else {
            await(endpoint, event, nanos, caller);
        }
    }

    /** Waits for ever unless {@code nanos} is above 0. An interrupt does what it does to {@code caller} on TCP. */
    static void await(Endpoint endpoint, int event, long nanos, Object caller) throws Throwable {
        Wait wait = endpoint.waitFor(event);
        long deadline = System.nanoTime() + (nanos > 0 ? Math.min(nanos, FOREVER) : FOREVER);
        if (caller instanceof AbstractInterruptibleChannel channel) {
            awaitOrInterrupt(wait, deadline);
            // A thread has one hook for interrupts, and the wait has put its own in the channel's place.
            Jdk.closeOnInterrupt(channel);
        } else if (Thread.currentThread().isVirtual()) {
            awaitOrInterrupt(wait, deadline);
        } else {
            boolean _ = wait.uninterruptiblyUntil(deadline);
        }
    }

    private static void awaitOrInterrupt(Wait wait, long deadline) {
        try {
            boolean _ = wait.until(deadline);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
