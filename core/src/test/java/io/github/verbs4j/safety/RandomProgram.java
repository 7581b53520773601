package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.Access;
import io.github.verbs4j.AddressHandle;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Context;
import io.github.verbs4j.IndirectionTable;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairAttribute;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.RssQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** Makes one random call at a time. */
final class RandomProgram implements AutoCloseable {
    private static final long[] EXTREMES = {
        -1, 0, 1, 255, 4096, 4097, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE
    };
    private static final List<SendFlags> FLAGS = List.of(
            SendFlags.NONE,
            SendFlags.NONE,
            SendFlags.UNSIGNALLED,
            SendFlags.INLINE,
            SendFlags.FENCE.with(SendFlags.SOLICITED));

    /** There is no resource of the kind that a call needs. */
    private static final class NothingToUse extends RuntimeException {}

    private final Random random;
    private final Map<String, Integer> outcomes;
    private final Reference reference = new Reference();
    private final List<Context> contexts = new ArrayList<>();
    private final List<Runnable> deferred = new ArrayList<>();
    private final List<Runnable> calls = List.of(
            this::createDomain,
            this::createRegion,
            this::createRegion,
            this::createPair,
            this::createLink,
            this::createOther,
            this::receive,
            this::receive,
            this::receive,
            this::send,
            this::send,
            this::send,
            this::oneSided,
            this::oneSided,
            this::datagram,
            this::fillBatch,
            this::runDeferred,
            this::poll,
            this::poll,
            this::poll,
            this::poll,
            this::change,
            this::closeOne,
            this::useWindow,
            this::steer);
    private long lastId;

    RandomProgram(long seed, Map<String, Integer> outcomes) {
        random = new Random(seed);
        this.outcomes = outcomes;
    }

    void step() {
        String outcome = "accepted";
        try {
            calls.get(random.nextInt(calls.size())).run();
        } catch (NothingToUse e) {
            outcome = "skipped";
        } catch (IllegalArgumentException | IllegalStateException | IndexOutOfBoundsException | VerbsException e) {
            assertThat(e).isNotInstanceOf(ArrayIndexOutOfBoundsException.class);
            if (e instanceof VerbsException failure) {
                assertThat(failure.verb())
                        .as(failure.toString())
                        .doesNotContain("destroy", "dealloc", "dereg", "post", "poll");
            }
            outcome = e.getClass().getSimpleName();
        }
        outcomes.merge(outcome, 1, Integer::sum);
    }

    private <R> R any(Class<R> type) {
        R found = reference.pick(type, random);
        if (found == null) {
            throw new NothingToUse();
        }
        return found;
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private long number(int usual) {
        return random.nextInt(25) == 0 ? EXTREMES[random.nextInt(EXTREMES.length)] : random.nextInt(usual);
    }

    private int size(int usual) {
        return 1 + (int) number(usual);
    }

    private void createDomain() {
        if (reference.pick(ProtectionDomain.class, random) != null && random.nextInt(30) > 0) {
            return;
        }
        if (contexts.isEmpty() || random.nextBoolean()) {
            contexts.add(reference.created(Verbs.open(Rig.deviceName())));
        }
        Context context = any(Context.class);
        reference.created(context.createProtectionDomain(), context);
    }

    private void createRegion() {
        ProtectionDomain domain = any(ProtectionDomain.class);
        Access[] access = Stream.of(Access.values())
                .filter(right -> random.nextInt(8) > 0)
                .toArray(Access[]::new);
        reference.created(domain.allocate(Math.min(number(99) + 255, 1 << 16), access), domain);
    }

    private void createPair() {
        ProtectionDomain domain = any(ProtectionDomain.class);
        QueuePairBuilder<?> builder = oneOf(
                List.of(domain.rcQueuePair(), domain.ucQueuePair(), domain.udQueuePair(), domain.rawPacketQueuePair()));
        builder.sendDepth(size(8)).receiveDepth(size(8)).maxScatter(size(3));
        Resource shared = switch (random.nextInt(4)) {
            case 0 -> any(CompletionQueue.class);
            case 1 -> any(SharedReceiveQueue.class);
            default -> domain;
        };
        if (shared instanceof CompletionQueue queue) {
            builder.completions(queue);
        } else if (shared instanceof SharedReceiveQueue queue) {
            builder.sharedReceives(queue);
        }
        reference.created(builder.create(), domain, shared);
    }

    private void createLink() {
        ProtectionDomain domain = any(ProtectionDomain.class);
        QueuePairBuilder<RcQueuePair> builder =
                domain.rcQueuePair().sendDepth(size(8)).receiveDepth(size(8)).maxScatter(2);
        Link.of(reference.created(builder.create(), domain), reference.created(builder.create(), domain), Link.OPTIONS);
    }

    private void createOther() {
        ProtectionDomain domain = any(ProtectionDomain.class);
        Context context = domain.context();
        switch (random.nextInt(7)) {
            case 0 ->
                reference.created(context.completionQueue(size(99)).extended().create(), context);
            case 1 ->
                reference.created(
                        domain.sharedReceiveQueue()
                                .depth(size(8))
                                .maxScatter(size(2))
                                .create(),
                        domain);
            case 2 -> reference.created(domain.workQueue().depth(size(8)).create(), domain);
            case 3 -> reference.created(domain.createMemoryWindow(), domain);
            case 4 -> reference.created(context.createCompletionChannel(), context);
            case 5 -> {
                CompletionChannel channel = any(CompletionChannel.class);
                reference.created(
                        context.completionQueue(size(99)).channel(channel).create(), context, channel);
            }
            default -> {
                UdQueuePair pair = any(UdQueuePair.class);
                reference.created(pair.createDestination(pair.localAddress()).handle(), pair.domain());
            }
        }
    }

    private void receive() {
        RequestQueue queue = any(RequestQueue.class);
        MemoryRegion region = any(MemoryRegion.class);
        int space = queue.receiveSpace();
        queue.receive(++lastId, region, number(99), (int) number(150));
        assertThat(queue.receiveSpace()).isEqualTo(space - 1);
        reference.posted(lastId, queue, true, region);
    }

    private void send() {
        ConnectedQueuePair pair = any(ConnectedQueuePair.class);
        MemoryRegion region = any(MemoryRegion.class);
        SendFlags flags = oneOf(FLAGS);
        int space = pair.sendSpace();
        pair.sendWithImmediate(++lastId, region, number(99), (int) number(40), 1, flags);
        assertThat(pair.sendSpace()).isEqualTo(space - 1);
        reference.posted(lastId, pair, flags != SendFlags.UNSIGNALLED, region);
    }

    private void oneSided() {
        RcQueuePair pair = any(RcQueuePair.class);
        MemoryRegion region = any(MemoryRegion.class);
        RemoteBuffer remote = random.nextInt(20) == 0
                ? new RemoteBuffer(number(99), number(999), random.nextInt())
                : any(MemoryRegion.class).remoteBuffer();
        SendFlags flags = oneOf(FLAGS);
        switch (random.nextInt(3)) {
            case 0 -> pair.write(++lastId, region, number(99), (int) number(99), remote, number(99), flags);
            case 1 -> pair.read(++lastId, region, number(99), (int) number(99), remote, number(99), flags);
            default -> pair.compareAndSwap(++lastId, region, number(99), remote, 8 * number(9), 0, 1, flags);
        }
        reference.posted(lastId, pair, flags != SendFlags.UNSIGNALLED, region);
    }

    private void datagram() {
        UdQueuePair pair = any(UdQueuePair.class);
        MemoryRegion region = any(MemoryRegion.class);
        AddressHandle handle = any(AddressHandle.class);
        pair.send(
                ++lastId,
                region,
                number(99),
                (int) number(40),
                handle.destination(any(UdQueuePair.class).number(), QueuePairAddress.DEFAULT_QUEUE_KEY));
        reference.posted(lastId, pair, true, region, handle);
    }

    /** The batch is posted later, perhaps after what it names has closed. */
    private void fillBatch() {
        RcQueuePair pair = any(RcQueuePair.class);
        MemoryRegion first = any(MemoryRegion.class);
        MemoryRegion second = any(MemoryRegion.class);
        long id = lastId += 2;
        RcBatch batch = pair.newBatch(size(3))
                .send(id - 1, first, number(99), size(20), SendFlags.INLINE.with(SendFlags.UNSIGNALLED))
                .and(second, number(99), 1)
                .send(id, first, 0, (int) number(20));
        deferred.add(() -> {
            batch.post();
            reference.posted(id - 1, pair, false, first, second);
            reference.posted(id, pair, true);
        });
    }

    private void runDeferred() {
        if (!deferred.isEmpty() && random.nextBoolean()) {
            deferred.remove(random.nextInt(deferred.size())).run();
        }
    }

    private void poll() {
        CompletionHandler handler = done -> {
            reference.ended(done);
            outcomes.merge(done.status().name(), 1, Integer::sum);
            if (random.nextInt(9) == 0) {
                deferred.add(() -> assertThatIllegalStateException().isThrownBy(done::byteCount));
                oneOf(List.<Runnable>of(this::closeOne, this::change, this::receive))
                        .run();
            }
        };
        RequestQueue queue = any(RequestQueue.class);
        if (random.nextInt(20) == 0) {
            any(CompletionChannel.class).drain(handler, size(8));
        } else {
            (queue instanceof QueuePair pair && random.nextBoolean()
                            ? pair.sendCompletions()
                            : queue.receiveCompletions())
                    .poll(handler, size(8));
        }
    }

    private void change() {
        switch (random.nextInt(8)) {
            case 0 -> {
                QueuePair pair = any(QueuePair.class);
                pair.reset();
                assertThat(List.of(
                                pair.state(),
                                pair.sendCounters().outstanding(),
                                pair.receiveCounters().outstanding()))
                        .isEqualTo(List.of(QueuePairState.RESET, 0, 0));
            }
            case 1 -> any(QueuePair.class).modify(QueuePairAttributes.of(oneOf(List.of(QueuePairState.values()))));
            case 2 ->
                any(QueuePair.class)
                        .modify(QueuePairAttributes.of(QueuePairState.RTS)
                                .with(oneOf(List.of(QueuePairAttribute.values())), (int) number(9)));
            case 3 -> any(UdQueuePair.class).activate();
            case 4 -> any(WorkQueue.class).modify(oneOf(List.of(WorkQueue.State.values())));
            case 5 -> any(CompletionQueue.class).resize(size(200));
            case 6 -> any(SharedReceiveQueue.class).armLimit((int) number(4));
            default -> {
                ConnectedQueuePair pair = any(ConnectedQueuePair.class);
                pair.connect(any(ConnectedQueuePair.class).localAddress());
            }
        }
    }

    private void useWindow() {
        RcQueuePair pair = any(RcQueuePair.class);
        MemoryWindow window = any(MemoryWindow.class);
        if (random.nextBoolean()) {
            MemoryRegion region = any(MemoryRegion.class);
            pair.bind(++lastId, window, region, number(99), number(99), Access.REMOTE_READ);
            reference.posted(lastId, pair, true, window, region);
        } else {
            pair.invalidate(++lastId, window);
            reference.posted(lastId, pair, true, window);
        }
    }

    private void steer() {
        WorkQueue first = any(WorkQueue.class);
        WorkQueue second = any(WorkQueue.class);
        IndirectionTable table =
                reference.created(first.domain().createIndirectionTable(List.of(first, second)), first, second);
        RssQueuePair pair = reference.created(
                table.createRssQueuePair(1, new byte[40], Set.of(oneOf(List.of(HashField.values())))), table);
        reference.created(
                pair.createFlow(FlowRule.all()
                        .withPriority((int) number(16))
                        .withEtherType(0x88b5)
                        .withVlan((int) number(4096))),
                pair);
    }

    private void closeOne() {
        Class<? extends Resource> type = random.nextInt(40) == 0
                ? oneOf(List.of(Context.class, ProtectionDomain.class))
                : oneOf(List.of(Resource.class, MemoryRegion.class, RequestQueue.class, CompletionQueue.class));
        reference.close(any(type));
    }

    @Override
    public void close() {
        contexts.forEach(reference::close);
        reference.assertAllEnd();
    }
}
