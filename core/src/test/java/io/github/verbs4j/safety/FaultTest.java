package io.github.verbs4j.safety;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Access;
import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Every command fails once, and the device is removed. */
@OnRig(Rig.MODEL)
class FaultTest extends DeviceFixture {
    private static void everything() {
        try (Context context = Verbs.open(Rig.deviceName())) {
            useEverything(context);
        }
    }

    /** Uses every verb that sends a command, and closes nothing. */
    static void useEverything(Context context) {
        ProtectionDomain domain = context.createProtectionDomain();
        context.port(1).partitionKeys();
        MemoryRegion region = domain.allocate(4096, Access.LOCAL_WRITE);
        region.changeAccess(Access.REMOTE_WRITE);
        domain.allocate(4096, Access.ON_DEMAND).prefetch(0, 1);
        domain.allocateOnDevice(64);
        domain.createAllocator(4096).tryAllocate(1);
        CompletionQueue queue = context.completionQueue(512)
                .extended(CompletionField.TIMESTAMP)
                .channel(context.createCompletionChannel())
                .create();
        queue.resize(1024);
        SharedReceiveQueue shared = domain.sharedReceiveQueue().create();
        shared.armLimit(1);
        Link.of(domain.rcQueuePair().sharedReceives(shared).sendCompletions(queue))
                .near()
                .query();
        domain.ucQueuePair().create().receive(1, region, 0, 8);
        Worker worker = context.completionQueue(1).createWorker();
        new WorkerSelector().add(worker);
        worker.descriptor();
        RcQueuePair onWorker =
                domain.rcQueuePair().threadDomain().worker(worker).create();
        onWorker.receiveInto(region, 64, _ -> {});
        onWorker.prepareSends(region);
        UdQueuePair datagrams = domain.udQueuePair().create();
        datagrams.createDestination(datagrams.localAddress());
        datagrams.joinMulticast(InetAddress.ofLiteral("239.1.1.1"));
        domain.createMemoryWindow();
        domain.rawPacketQueuePair().create().createFlow(FlowRule.all());
        domain.createIndirectionTable(List.of(domain.workQueue().create()))
                .createRssQueuePair(1, new byte[40], Set.of())
                .createFlow(FlowRule.all().withVlan(1));
    }

    @Test
    void eachCommandThatFailsIsNamedAndLeavesNothing() {
        everything();
        long before = Model.commandCount();
        everything();
        long commands = Model.commandCount() - before;
        List<Number> baseline = footprint();
        Set<String> verbs = new TreeSet<>();
        for (int nth = 1; nth <= commands; nth++) {
            Model.failCommand(nth, Model.ENOMEM);
            try {
                everything();
            } catch (VerbsException e) {
                assertThat(e).hasMessageContainingAll(e.verb(), "mlx5_0");
                verbs.add(e.verb());
            }
            assertThat(footprint()).as("after failing command %d", nth).isEqualTo(baseline);
        }
        assertThat(verbs)
                .contains(
                        "ibv_open_device",
                        "ibv_query_device_ex",
                        "ibv_query_port",
                        "ibv_alloc_pd",
                        "ibv_reg_mr",
                        "ibv_rereg_mr",
                        "ibv_advise_mr",
                        "ibv_alloc_dm",
                        "ibv_reg_dm_mr",
                        "ibv_create_comp_channel",
                        "ibv_create_cq",
                        "ibv_create_cq_ex",
                        "ibv_resize_cq",
                        "ibv_create_srq",
                        "ibv_modify_srq",
                        "ibv_create_qp",
                        "ibv_modify_qp",
                        "ibv_query_qp",
                        "ibv_create_ah",
                        "ibv_attach_mcast",
                        "ibv_alloc_mw",
                        "ibv_create_flow",
                        "ibv_create_wq",
                        "ibv_modify_wq",
                        "ibv_create_rwq_ind_table",
                        "ibv_create_qp_ex");
    }

    @Test
    void closingGoesOnAfterEachDestroyThatFails() {
        everything();
        List<Number> baseline = footprint();
        int failures = 0;
        for (int nth = 1; nth == failures + 1; nth++) {
            Model.failDestroy(nth, Model.EINVAL);
            try {
                everything();
            } catch (VerbsException e) {
                assertThat(e.verb()).containsPattern("destroy|dealloc|dereg|detach|free|close");
                failures++;
            }
            assertThat(footprint()).as("after failing destroy %d", nth).isEqualTo(baseline);
        }
        assertThat(failures).isGreaterThan(20);
    }

    @Test
    void workerThatFailsToGrowKeepsItsQueuesAndCompletions() throws Exception {
        Worker worker = context.completionQueue(4).createWorker();
        QueuePairBuilder<RcQueuePair> pairs =
                domain.rcQueuePair().sendDepth(2).receiveDepth(2).worker(worker);
        RcQueuePair first = pairs.create();
        first.connect(first.localAddress());
        List<Long> ids = new ArrayList<>();
        first.onCompletion(done -> ids.add(done.requireSuccess().id()));
        MemoryRegion region = blank(8);
        Set<String> verbs = new TreeSet<>();
        long nth = 0;
        for (boolean made = false; !made; ) {
            first.write(++nth, region, 0, 4, region.remoteBuffer(), 4);
            Model.progress();
            int objects = Model.liveObjects();
            Model.failCommand((int) nth, Model.ENOMEM);
            try {
                made = pairs.create().isOpen();
            } catch (VerbsException e) {
                verbs.add(e.verb());
                assertThat(Model.liveObjects()).isEqualTo(objects);
            }
            Model.failCommand(0, 0);
            assertThat(worker.await(PATIENCE)).isOne();
        }
        assertThat(ids).isEqualTo(LongStream.rangeClosed(1, nth).boxed().toList());
        assertThat(verbs).contains("ibv_create_qp", "ibv_resize_cq");
        assertThat(worker.completionQueue().capacity()).isEqualTo(15);
    }

    private static List<Number> footprint() {
        return List.of(
                Model.liveObjects(),
                Model.pinnedBytes(),
                Descriptors.count(),
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().startsWith("verbs4j-watcher"))
                        .count());
    }

    @Test
    void removalEndsEveryRequestWakesWaitersAndLetsAllClose() throws Exception {
        Link<RcQueuePair> link = link();
        MemoryRegion region = blank(8);
        EventQueue<AsyncEvent> events = link.near().subscribe();
        link.near().receive(1, region, 0, 8);
        link.near().send(2, region, 0, 8);
        Future<List<Done>> receiver = blocked(() -> take(link.near().receiveCompletions(), 1));
        Future<List<Done>> idle = blocked(() -> take(link.far().receiveCompletions(), 1));
        Model.removeDevice();

        assertThat(result(receiver).getFirst().status()).isEqualTo(CompletionStatus.FLUSHED);
        assertThat(take(link.near().sendCompletions(), 1).getFirst().id()).isEqualTo(2);
        assertThatThrownBy(() -> result(idle))
                .cause()
                .isInstanceOf(VerbsException.class)
                .hasMessageContaining("failed or been removed");
        assertThat(events.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.DEVICE_FATAL);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> link.near().send(3, region, 0, 8));
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.allocate(8))
                .withMessageContaining("open it again");
        context.close();
        assertThat(region.released()).isDone();
    }

    @Test
    void contextHasFailedByTheTimeThatItsQueuesHearOfARemoval() throws Exception {
        EventQueue<AsyncEvent> ofQueue = context.completionQueue(1).create().subscribe();
        EventQueue<AsyncEvent> ofContext = context.subscribe();
        Model.setPortActive(false);
        assertThat(ofContext.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.PORT_ERROR);
        assertThat(context.hasFailed()).as("with only its link down").isFalse();
        Model.setPortActive(true);

        Model.removeDevice();
        assertThat(ofQueue.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.DEVICE_FATAL);
        assertThat(context.hasFailed()).isTrue();
        context.close();
        assertThat(context.hasFailed()).as("after closing").isTrue();
    }

    /** The bytes that malloc has in mappings of their own, as it keeps every block of over 32 MiB. */
    private static long largeAllocations() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MemoryLayout mallinfo2 = MemoryLayout.structLayout(MemoryLayout.sequenceLayout(10, JAVA_LONG));
        MethodHandle read = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("mallinfo2"), FunctionDescriptor.of(mallinfo2));
        int hblkhd = 4;
        return ((MemorySegment) read.invokeExact((SegmentAllocator) Arena.ofAuto())).getAtIndex(JAVA_LONG, hblkhd);
    }

    @Test
    void closingTheContextOfARemovedDeviceFreesItsRings() throws Throwable {
        int entries = 1 << 20;
        long ringBytes = 64L * entries;
        useEverything(context);
        CompletionQueue large = context.completionQueue(entries - 1).create();
        domain.rcQueuePair().threadDomain().completions(large).create();
        long before = largeAllocations();
        Model.removeDevice();

        context.close();
        assertThat(before - largeAllocations()).isGreaterThan(ringBytes / 2);
    }

    @Test
    void subscriptionThatOverflowsSaysSoAndKeepsTheLatestEvents() throws Exception {
        EventQueue<AsyncEvent> unread = context.subscribe();
        EventQueue<AsyncEvent> read = context.subscribe();
        for (int flap = 0; flap < 3000; flap++) {
            for (boolean active : List.of(false, true)) {
                Model.setPortActive(active);
                assertThat(read.await(PATIENCE)).isPresent();
            }
        }
        Model.removeDevice();
        assertThat(read.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.DEVICE_FATAL);

        List<AsyncEvent.Kind> kinds = new ArrayList<>();
        for (Optional<AsyncEvent> event = unread.poll(); event.isPresent(); event = unread.poll()) {
            kinds.add(event.orElseThrow().kind());
        }
        assertThat(kinds)
                .hasSizeLessThanOrEqualTo(4096)
                .containsOnlyOnce(AsyncEvent.Kind.EVENTS_LOST)
                .endsWith(AsyncEvent.Kind.PORT_ACTIVE, AsyncEvent.Kind.DEVICE_FATAL);
    }
}
