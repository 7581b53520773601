package io.github.verbs4j.direct;

import io.github.verbs4j.Access;
import io.github.verbs4j.AddressHandle;
import io.github.verbs4j.Batch;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.ConnectedBatch;
import io.github.verbs4j.ConnectedQueuePair;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.MemoryWindow;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.PreparedRequests;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RawPacketBatch;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.ReceiveQueueBuilder;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SendBatch;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UcQueuePair;
import io.github.verbs4j.UdBatch;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.Worker;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.direct.Request.Range;
import io.github.verbs4j.direct.Request.Verb;
import io.github.verbs4j.testing.DeviceFixture;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One queue with a completion queue of its own, on one data path. Lanes of one shape are given the same requests. */
final class Lane {
    static final int REGIONS = 2;
    static final int REGION_BYTES = 1 << 18;

    /** With {@code ownRegister} a queue pair has a thread domain. */
    record Shape(QueueKind kind, int depth, int scatter, int inline, boolean ownRegister) {
        Shape(QueueKind kind, int depth, int scatter, int inline) {
            this(kind, depth, scatter, inline, false);
        }
    }

    /** What requests name. Lanes that share them get the same addresses, keys and UDP ports in their rings. */
    record Targets(List<MemoryRegion> regions, List<AddressHandle> handles) {
        static Targets in(ProtectionDomain domain) {
            List<MemoryRegion> regions = new ArrayList<>();
            for (int seed = 0; seed < REGIONS; seed++) {
                regions.add(domain.allocate(REGION_BYTES, Access.LOCAL_WRITE, Access.WINDOW_BIND));
                regions.getLast().buffer(0, REGION_BYTES).put(DeviceFixture.random(REGION_BYTES, seed));
            }
            try (UdQueuePair pair = domain.udQueuePair().create()) {
                return new Targets(
                        regions,
                        List.of(
                                pair.createDestination(pair.localAddress()).handle(),
                                pair.createDestination(InetAddress.ofLiteral("239.1.2.3"))
                                        .handle()));
            }
        }
    }

    /** Null unless the lane is on one. */
    final Worker worker;

    final CompletionQueue completions;
    final RequestQueue queue;

    /** What the device completes requests on: the queue itself, or two queue pairs that share it. */
    final List<RequestQueue> served = new ArrayList<>();

    final List<MemoryRegion> regions;
    MemoryWindow window;

    /** The key that the window had when it was made. */
    int firstWindowKey;

    private final List<AddressHandle> handles;
    private final int batchCapacity;
    private ReceiveBatch receiveBatch;
    private SendBatch<?> sendBatch;
    private CompletionHandler handler;

    Lane(Shape shape, CompletionQueueBuilder builder, boolean onWorker, Targets targets) {
        regions = targets.regions();
        handles = targets.handles();
        ProtectionDomain domain = regions.getFirst().domain();
        worker = onWorker ? builder.createWorker() : null;
        completions = onWorker ? worker.completionQueue() : builder.create();
        queue = switch (shape.kind()) {
            case RC -> looped(pair(domain.rcQueuePair(), shape));
            case UC -> looped(pair(domain.ucQueuePair(), shape));
            case UD -> pair(domain.udQueuePair(), shape);
            case RAW_PACKET -> pair(domain.rawPacketQueuePair(), shape);
            case SHARED_RECEIVES -> receiver(domain.sharedReceiveQueue(), shape);
            case WORK_QUEUE -> receiver(domain.workQueue(), shape);
        };
        if (queue instanceof SharedReceiveQueue shared) {
            QueuePairBuilder<RcQueuePair> sharers = domain.rcQueuePair().sharedReceives(shared);
            served.addAll(List.of(looped(sharers.create()), looped(sharers.create())));
        } else {
            served.add(queue);
        }
        if (shape.kind() == QueueKind.RC) {
            makeWindow(domain);
        }
        batchCapacity = Math.max(1, shape.depth() / 2);
        if (onWorker) {
            queue.onCompletion(done -> handler.onCompletion(done));
        }
    }

    private <P extends QueuePair> P pair(QueuePairBuilder<P> builder, Shape shape) {
        return (shape.ownRegister() ? builder.threadDomain() : builder)
                .sendDepth(shape.depth())
                .receiveDepth(shape.depth())
                .maxScatter(shape.scatter())
                .maxInline(shape.inline())
                .completions(completions)
                .create();
    }

    private RequestQueue receiver(ReceiveQueueBuilder<?> builder, Shape shape) {
        return builder.depth(shape.depth())
                .maxScatter(shape.scatter())
                .completions(completions)
                .create();
    }

    private static ConnectedQueuePair looped(ConnectedQueuePair pair) {
        pair.connect(pair.localAddress());
        return pair;
    }

    static int numberOf(RequestQueue queue) {
        return queue instanceof QueuePair pair ? pair.number() : ((WorkQueue) queue).number();
    }

    /** The most requests in one post that fit now. */
    int room(boolean sends) {
        return Math.min(batchCapacity, sends ? ((QueuePair) queue).sendSpace() : queue.receiveSpace());
    }

    /** Moves it to RESET, and makes it ready again. */
    void restart() {
        for (RequestQueue each : served) {
            if (each instanceof QueuePair pair) {
                pair.reset();
            }
            switch (each) {
                case ConnectedQueuePair pair -> looped(pair);
                case UdQueuePair pair -> pair.activate();
                case RawPacketQueuePair pair -> pair.activate();
                default ->
                    Stream.of(WorkQueue.State.RESET, WorkQueue.State.READY).forEach(((WorkQueue) each)::modify);
            }
        }
    }

    int poll(CompletionHandler taker, int limit) {
        handler = taker;
        return worker == null ? completions.poll(taker, limit) : worker.poll(limit);
    }

    /** On a worker: has the queue kept full of buffers in the first region. */
    PreparedReceives receiveInto(int count, List<PreparedReceives.Piece> pieces) {
        return queue.receiveInto(regions.getFirst(), count, pieces, done -> handler.onCompletion(done));
    }

    /** Where a worker adds prepared requests, any other lane posts them as a batch. */
    void post(Post post) {
        if (worker != null) {
            addPrepared(post);
        } else if (!post.added().isEmpty()) {
            post(post.added());
        }
        if (!post.rest().isEmpty()) {
            post(post.rest());
        }
    }

    private void addPrepared(Post post) {
        PreparedRequests last = null;
        for (Request request : post.added()) {
            last = request.addTo((ConnectedQueuePair) queue, regions);
        }
        if (post.rest().isEmpty() && post.added().getLast().isSignalled()) {
            last.submit();
        } else if (post.rest().isEmpty()) {
            last.submitUnsignalled();
        }
    }

    /** A single request goes without a batch if it can and its id is even, so that both ways are taken. */
    void post(List<Request> requests) {
        Request first = requests.getFirst();
        Batch<?> batch = first.verb() == Verb.RECEIVE ? receiveBatch() : sendBatch();
        if (first.verb().isForWindow() || (requests.size() == 1 && first.canGoSingly() && first.id() % 2 == 0)) {
            postSingly(first);
            return;
        }
        for (Request request : requests) {
            add(request);
            for (Range range : request.ranges().subList(1, request.ranges().size())) {
                batch.and(regions.get(range.region()), range.offset(), range.length());
            }
        }
        batch.post();
    }

    private ReceiveBatch receiveBatch() {
        if (receiveBatch == null) {
            receiveBatch = queue.newReceiveBatch(batchCapacity);
        }
        return receiveBatch;
    }

    private SendBatch<?> sendBatch() {
        if (sendBatch == null) {
            sendBatch = switch (queue) {
                case RcQueuePair pair -> pair.newBatch(batchCapacity);
                case UcQueuePair pair -> pair.newBatch(batchCapacity);
                case UdQueuePair pair -> pair.newBatch(batchCapacity);
                default -> ((RawPacketQueuePair) queue).newBatch(batchCapacity);
            };
        }
        return sendBatch;
    }

    private Destination destinationOf(Request request) {
        return handles.get((int) request.swap() & 1)
                .destination(
                        (int) request.operand() & Destination.MULTICAST,
                        request.peer().key());
    }

    private void postSingly(Request request) {
        long id = request.id();
        Range range = request.ranges().getFirst();
        MemoryRegion region = regions.get(range.region());
        int offset = range.offset();
        int length = range.length();
        int immediate = request.immediate();
        SendFlags flags = request.flags();
        RemoteBuffer peer = request.peer();
        if (request.verb() == Verb.RECEIVE) {
            queue.receive(id, region, offset, length);
        } else if (queue instanceof RawPacketQueuePair pair) {
            pair.send(id, region, offset, length, flags);
        } else if (queue instanceof UdQueuePair pair && request.verb() == Verb.SEND) {
            pair.send(id, region, offset, length, destinationOf(request), flags);
        } else if (queue instanceof UdQueuePair pair) {
            pair.sendWithImmediate(id, region, offset, length, destinationOf(request), immediate, flags);
        } else {
            ConnectedQueuePair pair = (ConnectedQueuePair) queue;
            RcQueuePair rc = pair instanceof RcQueuePair reliable ? reliable : null;
            switch (request.verb()) {
                case SEND -> pair.send(id, region, offset, length, flags);
                case SEND_IMMEDIATE -> pair.sendWithImmediate(id, region, offset, length, immediate, flags);
                case SEND_INVALIDATE -> rc.sendWithInvalidate(id, region, offset, length, peer, flags);
                case WRITE -> pair.write(id, region, offset, length, peer, 0, flags);
                case WRITE_IMMEDIATE -> pair.writeWithImmediate(id, region, offset, length, peer, 0, immediate, flags);
                case READ -> rc.read(id, region, offset, length, peer, 0, flags);
                case FETCH_AND_ADD -> rc.fetchAndAdd(id, region, offset, peer, 0, request.operand(), flags);
                case COMPARE_AND_SWAP ->
                    rc.compareAndSwap(id, region, offset, peer, 0, request.operand(), request.swap(), flags);
                case BIND -> bind(rc, id, region, offset, length, rights(immediate));
                default -> rc.invalidate(id, window);
            }
        }
    }

    private void makeWindow(ProtectionDomain domain) {
        window = domain.createMemoryWindow();
        firstWindowKey = ibv_mw.rkey(window.nativePointer().reinterpret(ibv_mw.sizeof()));
    }

    /** A window that may still be bound is replaced. */
    private void bind(RcQueuePair pair, long id, MemoryRegion region, long offset, int length, Access[] rights) {
        try {
            pair.bind(id, window, region, offset, length, rights);
        } catch (IllegalStateException stillBound) {
            window.close();
            makeWindow(pair.domain());
            pair.bind(id, window, region, offset, length, rights);
        }
    }

    private static Access[] rights(int bits) {
        return Stream.of(Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC)
                .filter(right -> (bits >> right.ordinal() & 1) != 0)
                .toArray(Access[]::new);
    }

    private void add(Request request) {
        long id = request.id();
        Range range = request.ranges().getFirst();
        MemoryRegion region = regions.get(range.region());
        int offset = range.offset();
        int length = range.length();
        int immediate = request.immediate();
        SendFlags flags = request.flags();
        RemoteBuffer peer = request.peer();
        if (request.verb() == Verb.RECEIVE) {
            receiveBatch.receive(id, region, offset, length);
        } else if (sendBatch instanceof RawPacketBatch batch) {
            batch.send(id, region, offset, length, flags);
        } else if (sendBatch instanceof UdBatch batch && request.verb() == Verb.SEND) {
            batch.send(id, region, offset, length, destinationOf(request), flags);
        } else if (sendBatch instanceof UdBatch batch) {
            batch.sendWithImmediate(id, region, offset, length, destinationOf(request), immediate, flags);
        } else {
            ConnectedBatch<?> batch = (ConnectedBatch<?>) sendBatch;
            RcBatch rc = batch instanceof RcBatch reliable ? reliable : null;
            switch (request.verb()) {
                case SEND -> batch.send(id, region, offset, length, flags);
                case SEND_IMMEDIATE -> batch.sendWithImmediate(id, region, offset, length, immediate, flags);
                case SEND_INVALIDATE -> rc.sendWithInvalidate(id, region, offset, length, peer, flags);
                case WRITE -> batch.write(id, region, offset, length, peer, 0, flags);
                case WRITE_IMMEDIATE -> batch.writeWithImmediate(id, region, offset, length, peer, 0, immediate, flags);
                case READ -> rc.read(id, region, offset, length, peer, 0, flags);
                case FETCH_AND_ADD -> rc.fetchAndAdd(id, region, offset, peer, 0, request.operand(), flags);
                default -> rc.compareAndSwap(id, region, offset, peer, 0, request.operand(), request.swap(), flags);
            }
        }
    }
}
