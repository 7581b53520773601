package io.github.verbs4j.agent.internal.sockets;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.stream.internal.pairing.Host;
import io.github.verbs4j.stream.internal.pairing.Policy;
import java.lang.invoke.MethodHandles;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The way into this package, and the options that hold in it. */
public final class Sockets {
    private static volatile @Nullable Policy policy;
    private static volatile boolean hasBeenUsed;

    private Sockets() {}

    /** Returns the classes that declare the redirects. It throws if the JDK lacks something that they need. */
    public static List<Class<?>> prepare(Policy options) throws IllegalAccessException {
        policy = options;
        MethodHandles.lookup().ensureInitialized(Jdk.class);
        return List.of(
                SetUpCalls.class, TransferCalls.class, WaitingCalls.class, ControlCalls.class, SelectorCalls.class);
    }

    /** A closed channel is not, and its number may be another's by now. */
    public static boolean isOnRdma(SocketChannel channel) {
        try {
            return Jdk.isPatched(channel.provider())
                    && Descriptor.endpointOf(Jdk.numberOfChannel(channel)) instanceof Connected
                    && channel.isOpen();
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /**
     * For a socket that is about to connect or listen. The first opens the devices, and says what it has found. That
     * takes a while, which must not count against the connection's timeout.
     */
    static Policy policy() {
        if (!hasBeenUsed) {
            announce();
        }
        return requireNonNull(policy);
    }

    /** A logging framework may not be set up yet, and may itself be what opens the socket. */
    private static void announce() {
        String line;
        synchronized (Sockets.class) {
            if (hasBeenUsed) {
                return;
            }
            line = Host.describe(requireNonNull(policy));
            Host.keepDevicesOpen();
            hasBeenUsed = true;
        }
        System.err.println("verbs4j: " + line);
    }
}
