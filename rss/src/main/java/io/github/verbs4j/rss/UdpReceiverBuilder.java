package io.github.verbs4j.rss;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Context;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.internal.support.Affinity;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.rss.hash.RssTable;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The options of a receiver. Get it from {@link UdpReceiver#builder}. */
public final class UdpReceiverBuilder {
    private record Binding(@Nullable InetAddress address, PortRange ports) {}

    private final List<Binding> bindings = new ArrayList<>();
    private final List<MulticastJoin> joins = new ArrayList<>();
    private @Nullable String device;
    private @Nullable ProtectionDomain domain;
    private RssEngine engine = RssEngine.HARDWARE;
    private int queues;
    private List<Integer> cpus = List.of();
    private boolean spinning;
    private boolean verifying = true;
    private Consumer<RssGroupBuilder> further = _ -> {};
    private Consumer<Throwable> errors = UdpReceiverBuilder::reportAsUncaught;

    UdpReceiverBuilder() {}

    private static void reportAsUncaught(Throwable thrown) {
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, thrown);
    }

    /** Takes the datagrams for this UDP port, at each address that the adapter's port has when the receiver starts. */
    public UdpReceiverBuilder bind(int port) {
        return bind(PortRange.of(port));
    }

    /** As {@link #bind(int)}, for a range of ports. */
    public UdpReceiverBuilder bind(PortRange ports) {
        bindings.add(new Binding(null, requireNonNull(ports, "ports")));
        return this;
    }

    /** As {@link #bind(PortRange)}, at just one of those addresses. */
    public UdpReceiverBuilder bind(InetAddress address, PortRange ports) {
        if (address.isMulticastAddress()) {
            throw new IllegalArgumentException(address.getHostAddress() + " is a multicast group. Use join.");
        }
        bindings.add(new Binding(address.isAnyLocalAddress() ? null : address, requireNonNull(ports, "ports")));
        return this;
    }

    /** Joins a multicast group, and takes its datagrams for this UDP port. */
    public UdpReceiverBuilder join(InetAddress group, int port) {
        return join(MulticastJoin.of(group).withPorts(PortRange.of(port)));
    }

    /** Joins a multicast group. With no ports it takes all its UDP, and leaves the rest, such as IGMP, to the host. */
    public UdpReceiverBuilder join(MulticastJoin join) {
        joins.add(requireNonNull(join, "join"));
        return this;
    }

    /** The device to open; by default the one that {@link Verbs#open()} chooses. */
    public UdpReceiverBuilder device(String name) {
        device = requireNonNull(name, "name");
        return this;
    }

    /** Uses this domain, and opens no device. The domain stays open when the receiver closes. */
    public UdpReceiverBuilder domain(ProtectionDomain existing) {
        domain = requireNonNull(existing, "existing");
        return this;
    }

    /** What steers the datagrams; {@link RssEngine#HARDWARE} by default. */
    public UdpReceiverBuilder engine(RssEngine kind) {
        engine = requireNonNull(kind, "kind");
        return this;
    }

    /** How many queues it has, each with a thread; by default one for each of {@link #cpus}, or else 1. */
    public UdpReceiverBuilder queues(int count) {
        queues = Ranges.check("The number of queues", count, 1, RssTable.MAX_QUEUES);
        return this;
    }

    /** Pins the thread of each queue to a CPU, in this order. */
    public UdpReceiverBuilder cpus(int... numbers) {
        cpus = IntStream.of(numbers)
                .mapToObj(cpu -> Ranges.check("The number of a CPU", cpu, 0, Affinity.MAX_CPUS - 1))
                .toList();
        return this;
    }

    /** Has each thread poll without sleeping, which spares it a wake-up and takes a whole CPU. */
    public UdpReceiverBuilder spin() {
        spinning = true;
        return this;
    }

    /** Delivers datagrams whose checksums are wrong too, which spares reading all of each. */
    public UdpReceiverBuilder skipChecksums() {
        verifying = false;
        return this;
    }

    /** Sets further options of its group, such as the depth of its queues and what packets tell. */
    public UdpReceiverBuilder group(Consumer<RssGroupBuilder> options) {
        further = further.andThen(options);
        return this;
    }

    /**
     * Takes what the handler throws, and the failure of a queue, on that queue's thread. The receiver goes on, and
     * resets a failed queue. By default they go to the thread's handler of uncaught exceptions.
     */
    public UdpReceiverBuilder onError(Consumer<Throwable> handler) {
        errors = requireNonNull(handler, "handler");
        return this;
    }

    /**
     * Starts it, whole or not at all. Every queue's thread calls {@code handler}, and a flow always comes on one of
     * them.
     *
     * @throws UnsupportedVerbException if the device lacks the engine
     */
    public UdpReceiver start(PacketHandler handler) {
        requireNonNull(handler, "handler");
        if (bindings.isEmpty() && joins.isEmpty()) {
            throw new IllegalStateException("The receiver would get nothing. Call bind or join first.");
        }
        if (device != null && domain != null) {
            throw new IllegalStateException("Give a receiver a device or a domain, not both");
        }
        try (Undo undo = new Undo()) {
            ProtectionDomain within = domain != null
                    ? domain
                    : undo.acquire(() -> device == null ? Verbs.open() : Verbs.open(device), Context::close)
                            .createProtectionDomain();
            RssGroupBuilder builder = RssGroup.builder(within, RssTraffic.ETHERNET, engine)
                    .queues(queues != 0 ? queues : Math.max(1, cpus.size()));
            further.accept(builder);
            RssGroup group = undo.acquire(builder::create, RssGroup::close);
            if (!cpus.isEmpty() && cpus.size() != group.queues().size()) {
                throw new IllegalArgumentException(
                        "Each of " + group.queues().size() + " queues needs a CPU, but these were given: " + cpus);
            }
            List<FlowRule> rules = rulesOn(within.context().port(group.port()));
            UdpReceiver receiver = new UdpReceiver(
                    group, domain == null ? within.context() : null, handler, errors, spinning, verifying);
            undo.add(receiver::abandon);
            receiver.startThreads(cpus);
            group.addFilters(rules);
            joins.forEach(group::join);
            return undo.keep(receiver);
        }
    }

    private List<FlowRule> rulesOn(Port port) {
        List<FlowRule> rules = new ArrayList<>();
        List<InetAddress> own = port.ipAddresses();
        for (Binding binding : bindings) {
            List<InetAddress> addresses = binding.address() == null ? own : List.of(binding.address());
            if (own.isEmpty() || !own.containsAll(addresses)) {
                throw new IllegalArgumentException(
                        binding.address() == null
                                ? port + " has no IP address. Give its network interface one."
                                : binding.address().getHostAddress() + " is not an address of " + port + ", which has "
                                        + own.stream()
                                                .map(InetAddress::getHostAddress)
                                                .toList());
            }
            for (InetAddress address : addresses) {
                rules.add(FlowRule.all()
                        .withDestination(Subnet.of(address))
                        .withDestinationPorts(Protocol.UDP, binding.ports()));
            }
        }
        return rules;
    }
}
