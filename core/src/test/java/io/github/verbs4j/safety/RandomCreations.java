package io.github.verbs4j.safety;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.IndirectionTable;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.RssQueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The steps of a {@link RandomProgram} that make resources. */
final class RandomCreations {
    private static final int MAX_SCATTER = 64;

    /** Beyond this a queue may be too large for the device, though each of its limits is kept. */
    private static final int MODEST_DEPTH = 256;

    final List<Context> contexts = new ArrayList<>();

    private final Caller caller;
    private final Reference reference;

    RandomCreations(Caller caller) {
        this.caller = caller;
        reference = caller.reference;
    }

    /** What a failed creation leaves may keep its room in a completion queue until a parent closes. */
    private <R extends Resource> R create(Prediction prediction, Supplier<R> call, Resource... parents) {
        AtomicReference<R> made = new AtomicReference<>();
        Caller.Ending ending = caller.call(prediction.open(parents), () -> made.set(call.get()));
        if (ending == Caller.Ending.CUT_SHORT) {
            Stream.of(parents).filter(CompletionQueue.class::isInstance).forEach(reference::doubt);
        }
        if (ending != Caller.Ending.RETURNED) {
            throw new Caller.CannotGoOn();
        }
        if (made.get() instanceof RequestQueue queue && reference.workers.containsKey(queue.receiveCompletions())) {
            queue.onCompletion(caller.handler);
        }
        return reference.created(made.get(), List.of(parents));
    }

    void domain() {
        if (reference.pick(ProtectionDomain.class, caller.random) != null && !caller.oneIn(30)) {
            return;
        }
        if (contexts.isEmpty() || caller.oneIn(2)) {
            contexts.add(create(caller.expect(), () -> Verbs.open(Rig.deviceName())));
        }
        Context context = caller.any(Context.class);
        create(caller.expect(), context::createProtectionDomain, context);
    }

    void region() {
        ProtectionDomain domain = caller.any(ProtectionDomain.class);
        Access[] access =
                Stream.of(Access.values()).filter(_ -> !caller.oneIn(8)).toArray(Access[]::new);
        long size = Math.min(caller.number(99) + 255, 1 << 16);
        create(caller.expect().inRange(size, 1, Long.MAX_VALUE), () -> domain.allocate(size, access), domain);
    }

    void pair() {
        ProtectionDomain domain = caller.any(ProtectionDomain.class);
        Resource shared = switch (caller.random.nextInt(5)) {
            case 0 -> caller.any(CompletionQueue.class);
            case 1 -> caller.any(SharedReceiveQueue.class);
            case 2 -> caller.any(Worker.class);
            default -> domain;
        };
        switch (caller.random.nextInt(4)) {
            case 0 -> pair(domain, domain.rcQueuePair(), shared, caller.expect());
            case 1 -> pair(domain, domain.ucQueuePair(), shared, caller.expect());
            case 2 -> reference.sending.add(pair(domain, domain.udQueuePair(), shared, caller.expect()));
            default -> {
                Prediction prediction = caller.expect()
                        .failsIf(Rig.current() == Rig.VM, UnsupportedVerbException.class)
                        .mayFailIf(
                                shared instanceof SharedReceiveQueue || Rig.current() == Rig.HOST,
                                VerbsException.class);
                reference.sending.add(pair(domain, domain.rawPacketQueuePair(), shared, prediction));
            }
        }
    }

    private <P extends QueuePair> P pair(
            ProtectionDomain domain, QueuePairBuilder<P> builder, Resource shared, Prediction prediction) {
        DeviceAttributes device = domain.context().attributes();
        int sends = caller.size(8);
        int receives = caller.size(8);
        int scatter = caller.size(3);
        prediction
                .inRange(sends, 1, device.maxQueueDepth())
                .inRange(receives, 1, device.maxQueueDepth())
                .inRange(scatter, 1, Math.min(MAX_SCATTER, device.maxScatter()))
                .mayFailIf(sends > MODEST_DEPTH, VerbsException.class)
                .failsIf(shared.context() != domain.context(), IllegalArgumentException.class);
        if (shared instanceof CompletionQueue queue) {
            needsRoom(prediction, queue, (long) sends + receives, queue.capacity());
        } else if (shared instanceof SharedReceiveQueue queue) {
            prediction.failsIf(queue.domain() != domain, IllegalArgumentException.class);
        }
        P pair = create(
                prediction,
                () -> {
                    builder.sendDepth(sends).receiveDepth(receives).maxScatter(scatter);
                    return switch (shared) {
                        case CompletionQueue queue -> builder.completions(queue).create();
                        case Worker worker -> builder.worker(worker).create();
                        case SharedReceiveQueue queue ->
                            builder.sharedReceives(queue).create();
                        default -> builder.create();
                    };
                },
                domain,
                shared);
        reference.scatter.put(pair, scatter);
        return pair;
    }

    /** Predicts the refusal of {@code more} requests on a completion queue of this capacity. */
    Prediction needsRoom(Prediction prediction, CompletionQueue queue, long more, int capacity) {
        return reference.isReservationInDoubt(queue)
                ? prediction.mayFailIf(true, IllegalArgumentException.class)
                : prediction.inRange(reference.reservedOn(queue) + more, Long.MIN_VALUE, capacity);
    }

    /** It completes on {@code shared} if that is a worker. */
    RcQueuePair rcPair(ProtectionDomain domain, Resource shared) {
        return pair(domain, domain.rcQueuePair(), shared, caller.expect());
    }

    Worker worker(Context context) {
        int capacity = caller.size(20);
        return create(
                caller.expect().inRange(capacity, 1, context.attributes().maxCompletionQueueCapacity()),
                () -> context.completionQueue(capacity).createWorker(),
                context);
    }

    /** A shared receive queue or a work queue, on a worker. */
    RequestQueue receiverOnWorker() {
        ProtectionDomain domain = caller.any(ProtectionDomain.class);
        Worker worker = caller.any(Worker.class);
        boolean shared = caller.oneIn(2) || !domain.context().attributes().supportsRss();
        int depth = 1 + caller.random.nextInt(8);
        return create(
                caller.expect().failsIf(worker.context() != domain.context(), IllegalArgumentException.class),
                () -> (shared ? domain.sharedReceiveQueue() : domain.workQueue())
                        .depth(depth)
                        .worker(worker)
                        .create(),
                domain,
                worker);
    }

    void other() {
        ProtectionDomain domain = caller.any(ProtectionDomain.class);
        Context context = domain.context();
        DeviceAttributes device = context.attributes();
        int capacity = caller.size(99);
        int depth = caller.size(8);
        Prediction prediction = caller.expect();
        switch (caller.random.nextInt(7)) {
            case 0 ->
                create(
                        prediction.inRange(capacity, 1, device.maxCompletionQueueCapacity()),
                        () -> context.completionQueue(capacity).extended().create(),
                        context);
            case 1 -> {
                int scatter = caller.size(2);
                create(
                        prediction
                                .inRange(depth, 1, device.maxSharedReceiveDepth())
                                .inRange(scatter, 1, Math.min(MAX_SCATTER, device.maxSharedReceiveScatter())),
                        () -> domain.sharedReceiveQueue()
                                .depth(depth)
                                .maxScatter(scatter)
                                .create(),
                        domain);
            }
            case 2 ->
                create(
                        prediction
                                .inRange(depth, 1, device.maxQueueDepth())
                                .failsIf(device.maxWorkQueues() == 0, UnsupportedVerbException.class),
                        () -> domain.workQueue().depth(depth).create(),
                        domain);
            case 3 -> create(prediction, domain::createMemoryWindow, domain);
            case 4 -> create(prediction, context::createCompletionChannel, context);
            case 5 -> {
                CompletionChannel channel = caller.any(CompletionChannel.class);
                create(
                        prediction
                                .inRange(capacity, 1, device.maxCompletionQueueCapacity())
                                .failsIf(channel.context() != context, IllegalArgumentException.class),
                        () -> context.completionQueue(capacity).channel(channel).create(),
                        context,
                        channel);
            }
            default -> {
                UdQueuePair pair = caller.any(UdQueuePair.class);
                create(
                        prediction,
                        () -> pair.createDestination(pair.localAddress()).handle(),
                        pair.domain());
            }
        }
    }

    void steering() {
        WorkQueue first = caller.any(WorkQueue.class);
        WorkQueue second = caller.any(WorkQueue.class);
        IndirectionTable table = create(
                caller.expect().together(first, second),
                () -> first.domain().createIndirectionTable(List.of(first, second)),
                first,
                second);
        HashField field =
                caller.oneOf(List.copyOf(EnumSet.range(HashField.SOURCE_IPV4, HashField.DESTINATION_UDP_PORT)));
        RssQueuePair pair = create(
                caller.expect()
                        .failsIf(
                                !table.context().attributes().hashFields().contains(field),
                                UnsupportedVerbException.class),
                () -> table.createRssQueuePair(1, new byte[40], Set.of(field)),
                table);
        int priority = (int) caller.number(8);
        int vlan = (int) caller.number(4096);
        create(
                caller.expect()
                        .inRange(priority, 0, 0xffff)
                        .inRange(vlan, 0, 4095)
                        .mayFailIf(priority >= 8, VerbsException.class),
                () -> pair.createFlow(FlowRule.all()
                        .withPriority(priority)
                        .withEtherType(0x88b5)
                        .withVlan(vlan)),
                pair);
    }
}
