package io.github.verbs4j.rss.hash;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What identifies a flow to the hash: source address, destination address, and perhaps ports or a queue pair number.
 */
public final class FlowKey {
    private final InetAddress source;
    private final InetAddress destination;
    private final OptionalInt lastWord;
    private final @Nullable Protocol protocol;

    private FlowKey(InetAddress source, InetAddress destination, OptionalInt lastWord, @Nullable Protocol protocol) {
        if (IpVersion.of(source) != IpVersion.of(destination)) {
            throw new IllegalArgumentException(
                    source.getHostAddress() + " and " + destination.getHostAddress() + " are of different IP versions");
        }
        this.source = source;
        this.destination = destination;
        this.lastWord = lastWord;
        this.protocol = protocol;
    }

    /** Packets that have no ports. */
    public static FlowKey of(InetAddress source, InetAddress destination) {
        return new FlowKey(source, destination, OptionalInt.empty(), null);
    }

    /** A TCP or UDP flow. */
    public static FlowKey of(Protocol protocol, InetSocketAddress source, InetSocketAddress destination) {
        if (source.isUnresolved() || destination.isUnresolved()) {
            throw new IllegalArgumentException("A flow needs addresses, not names: " + source + " to " + destination);
        }
        return new FlowKey(
                source.getAddress(),
                destination.getAddress(),
                OptionalInt.of((source.getPort() << Short.SIZE) | destination.getPort()),
                requireNonNull(protocol));
    }

    /** The datagrams of one UD queue pair, by the GIDs of the two ends. Its number stands where the ports would. */
    public static FlowKey ofDatagrams(Gid source, Gid destination, int sourceQueuePair) {
        return new FlowKey(source.toInetAddress(), destination.toInetAddress(), OptionalInt.of(sourceQueuePair), null);
    }

    /** Where it comes from. */
    public InetAddress source() {
        return source;
    }

    /** Where it goes. */
    public InetAddress destination() {
        return destination;
    }

    /** The protocol of its ports, if it has any. */
    public Optional<Protocol> protocol() {
        return Optional.ofNullable(protocol);
    }

    /** The TCP or UDP port that it goes to, if it has ports. */
    public OptionalInt destinationPort() {
        return protocol == null ? OptionalInt.empty() : OptionalInt.of((char) lastWord.orElseThrow());
    }

    /** The same flow, by its addresses alone. */
    public FlowKey addressesOnly() {
        return of(source, destination);
    }

    byte[] input() {
        ByteBuffer input =
                ByteBuffer.allocate(Toeplitz.MAX_INPUT).put(source.getAddress()).put(destination.getAddress());
        lastWord.ifPresent(input::putInt);
        return Arrays.copyOf(input.array(), input.position());
    }

    private List<Object> parts() {
        return List.of(source, destination, lastWord, protocol());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FlowKey that && parts().equals(that.parts());
    }

    @Override
    public int hashCode() {
        return parts().hashCode();
    }

    @Override
    public String toString() {
        int word = lastWord.orElse(0);
        return protocol != null
                ? protocol + " from " + new InetSocketAddress(source, word >>> Short.SIZE) + " to "
                        + new InetSocketAddress(destination, (char) word)
                : source.getHostAddress() + (lastWord.isPresent() ? " queue pair " + word : "") + " to "
                        + destination.getHostAddress();
    }
}
