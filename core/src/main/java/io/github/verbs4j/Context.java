package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_VALUES_MASK_RAW_CLOCK;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_values_ex;
import io.github.verbs4j.bindings.generated.timespec;
import io.github.verbs4j.internal.Diagnosis;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.flight.FlightEvents;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.ownership.StrandedObjects;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.queuepair.ThreadDomain;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.waiting.EventRouter;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An open device: {@code struct ibv_context}. Closing it closes everything made from it. */
public final class Context extends Resource {
    private static final String OPEN = "ibv_open_device";

    /** Room for 15 default queue pairs, on a device that cannot resize a completion queue. */
    private static final int WORKER_CAPACITY = 4095;

    /** Gives each asynchronous event to the resources that it concerns. */
    private final class Events implements EventRouter.Receiver<Resource, AsyncEvent> {
        @Override
        public @Nullable AsyncEvent decode(int type, int port, @Nullable Resource queue) {
            return AsyncEvent.of(type, Context.this, port, queue);
        }

        @Override
        public void deliver(AsyncEvent event) {
            Context context = Context.this;
            FlightEvents.asyncEvent(
                    event.kind(), context, event.resource(), event.port().orElse(0));
            event.port().ifPresent(knownPorts::remove);
            if (event.kind() == AsyncEvent.Kind.DEVICE_FATAL) {
                events.queues().forEach(queue -> queue.deliver(event));
            } else if (!context.equals(event.resource())) {
                event.resource().deliver(event);
            }
            context.deliver(event);
        }
    }

    final EventRouter<Resource, AsyncEvent> events;
    final Provider provider;

    /** The path of a completion queue whose builder names none. */
    final DataPath defaultPath;

    private final Device device;
    private final DeviceAttributes attributes;
    private final Map<Integer, Port> knownPorts = new ConcurrentHashMap<>();
    private final Undo afterClosing = new Undo();
    private final AtomicLong registeredBytes = new AtomicLong();
    private volatile Executor callbackExecutor = Background.CALLBACKS;

    private final Object directDoorbellsLock = new Object();
    private @Nullable ThreadDomain directDoorbells;

    private Context(Lifetime lifetime, Device device, long handle) {
        super(lifetime, handle);
        this.device = device;
        lifetime.onCloseLast(afterClosing::close);
        attributes = DeviceAttributes.query(handle, device);
        provider = attributes.provider;
        defaultPath = DataPath.preferred() == DataPath.DIRECT
                        && provider.whyNoDirectPath().isEmpty()
                ? DataPath.DIRECT
                : DataPath.VERBS;
        events = new EventRouter<>(lifetime, handle, this, new Events());
        StrandedObjects stranded = lifetime.collectStranded();
        lifetime.onClose(() -> {
            if (!stranded.isEmpty() && provider.repeatsDestroyingSafely() && events.awaitDeviceFatal()) {
                stranded.free();
            }
        });
    }

    static Context open(Lifetime lifetime, Device device, long pointer) {
        long handle = lifetime.own(() -> Ibv.openDevice(pointer), "ibv_close_device", Ibv::closeDevice);
        if (handle < 0) {
            Diagnosis.blameDescriptors(OPEN, device);
            throw Errors.failure(
                    handle, OPEN, device, Diagnosis.forbiddenNode("uverbs").orElse(Errors.usualCause(handle)));
        }
        Context context = new Context(lifetime, device, handle);
        context.events.start();
        return context;
    }

    @Override
    public Context context() {
        return this;
    }

    /** The device that is open. */
    public Device device() {
        return device;
    }

    /** What the device can do: {@code ibv_query_device_ex}. */
    public DeviceAttributes attributes() {
        return attributes;
    }

    /**
     * Whether the device has failed or been removed, after which nothing in this context works again. Close it, and
     * open the device anew once it is back.
     *
     * <p>This turns true before any queue or subscription hears of {@link AsyncEvent.Kind#DEVICE_FATAL}, though a verb
     * may fail a moment sooner. It reads one field, so a loop may ask on every turn, even after closing.
     */
    public boolean hasFailed() {
        return events.hasDeviceFailed();
    }

    /** A port as it is now: {@code ibv_query_port}. Ports are numbered from 1. */
    public Port port(int number) {
        Ranges.check("A port number of " + device, number, 1, attributes.portCount());
        return lifetime.call(() -> Port.query(this, number));
    }

    /** Every port as it is now. */
    public List<Port> ports() {
        List<Port> ports = new ArrayList<>();
        for (int number = 1; number <= attributes.portCount(); number++) {
            ports.add(port(number));
        }
        return List.copyOf(ports);
    }

    /** The first active port that has a GID of this network namespace, or else the first active, or the first. */
    public Port defaultPort() {
        return port(knownPort(0, null).number());
    }

    /** Makes a protection domain: {@code ibv_alloc_pd}. */
    public ProtectionDomain createProtectionDomain() {
        return create(List.of(this), created -> {
            long domain = created.own(() -> Ibv.allocPd(handle), "ibv_dealloc_pd", Ibv::deallocPd);
            return new ProtectionDomain(created, this, Errors.check(domain, "ibv_alloc_pd", this));
        });
    }

    /** Makes an XRC domain for this context alone: {@code ibv_open_xrcd}. */
    public XrcDomain createXrcDomain() {
        return create(List.of(this), created -> XrcDomain.open(created, this, null));
    }

    /**
     * Opens the XRC domain that is shared by all who name this file on this device: {@code ibv_open_xrcd}. Whoever can
     * read the file can join. If there is no such file, an empty one is made for this user.
     */
    public XrcDomain openXrcDomain(Path file) {
        requireNonNull(file, "file");
        return create(List.of(this), created -> XrcDomain.open(created, this, file));
    }

    /** Starts a completion queue with room for the depths of all the queues that will share it. */
    public CompletionQueueBuilder completionQueue(int capacity) {
        return new CompletionQueueBuilder(this, capacity);
    }

    /** Makes a worker with the default options. {@link CompletionQueueBuilder#createWorker} has others. */
    public Worker createWorker() {
        return completionQueue(Math.min(WORKER_CAPACITY, attributes.maxCompletionQueueCapacity()))
                .createWorker();
    }

    /** Makes a channel, through which one thread or event loop serves many completion queues. */
    public CompletionChannel createCompletionChannel() {
        return create(List.of(this), created -> CompletionChannel.open(created, this));
    }

    /** Makes counters of packets and bytes, for flows to be created with: {@code ibv_create_counters}. */
    public FlowCounters createFlowCounters() {
        return create(List.of(this), created -> FlowCounters.open(created, this));
    }

    /**
     * Reads the clock of {@link Completion#timestamp}, in ticks of {@link DeviceAttributes#clockKilohertz}:
     * {@code ibv_query_rt_values_ex}.
     */
    public long readClock() {
        return lifetime.call(this::queryClock);
    }

    private long queryClock() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment values = ibv_values_ex.allocate(arena);
            ibv_values_ex.comp_mask(values, IBV_VALUES_MASK_RAW_CLOCK());
            Errors.check(InlineVerbs.queryRtValues(handle, values), "ibv_query_rt_values_ex", this);
            MemorySegment clock = ibv_values_ex.raw_clock(values);
            return TimeUnit.SECONDS.toNanos(timespec.tv_sec(clock)) + timespec.tv_nsec(clock);
        }
    }

    /** The size of the open memory regions that the kernel keeps pinned, which on-demand ones are not. */
    public long registeredBytes() {
        return registeredBytes.get();
    }

    /** Its queues, registered bytes and port counters now. It reads files in sysfs, so take one every few seconds. */
    public ContextSnapshot snapshot() {
        return new ContextSnapshot(this);
    }

    /** The resources made from this context that are open now, including those made on the caller's behalf. */
    public List<Resource> liveResources() {
        List<Resource> found = dependants();
        for (int next = 0; next < found.size(); next++) {
            found.addAll(found.get(next).dependants());
        }
        return found.stream().filter(Resource::isOpen).distinct().toList();
    }

    /** Chooses where the futures of this context's resources complete. By default each has a new virtual thread. */
    public void completeFuturesOn(Executor executor) {
        callbackExecutor = requireNonNull(executor, "executor");
    }

    /** The open subscriptions to it and to its resources. */
    List<AutoCloseable> subscriptions() {
        return Stream.concat(Stream.of(this), liveResources().stream())
                .flatMap(resource ->
                        resource.lifetime.dependants(Lifetime.Rank.SUBSCRIPTION, AutoCloseable.class).stream())
                .toList();
    }

    /**
     * The thread domain that all queue pairs on the direct path share, for its doorbell register. They ring with a
     * single store, so they need no lock among themselves. They cannot use libmlx5's default registers, because it
     * copies whole requests into those under a lock of its own.
     */
    ThreadDomain directDoorbells() {
        synchronized (directDoorbellsLock) {
            if (directDoorbells == null) {
                directDoorbells = Lifetime.create(
                        Lifetime.Rank.DEFERRED, List.of(lifetime), created -> new ThreadDomain(created, handle, this));
            }
            return directDoorbells;
        }
    }

    Executor callbackExecutor() {
        return callbackExecutor;
    }

    /** Returns {@code bytes}. */
    long countRegistered(long bytes) {
        registeredBytes.addAndGet(bytes);
        return bytes;
    }

    /** Puts off freeing memory that could not be deregistered until the device has been closed. */
    void afterClosing(Runnable release) {
        synchronized (afterClosing) {
            afterClosing.add(release);
        }
    }

    /**
     * A port as it was at its last event, which saves reading the GID table for each queue pair. Number 0 asks for the
     * {@linkplain #defaultPort default}, among those that have the transport if one is given.
     */
    Port knownPort(int number, @Nullable Transport transport) {
        events.catchUp();
        if (number != 0) {
            return knownPorts.computeIfAbsent(number, this::port);
        }
        Port active = null;
        for (int candidate = 1; candidate <= attributes.portCount(); candidate++) {
            Port port = knownPorts.computeIfAbsent(candidate, this::port);
            if (port.isActive() && (transport == null || port.transports().contains(transport))) {
                if (port.isAddressed()) {
                    return port;
                }
                active = active == null ? port : active;
            }
        }
        return active != null ? active : knownPorts.computeIfAbsent(1, this::port);
    }

    /** The transport of a path. It checks that the path's port and source GID exist. */
    Transport transportOf(AddressVector path) {
        return knownPort(path.port(), null).gidTable.transportOf(path);
    }

    @Override
    public String toString() {
        return device.name();
    }
}
