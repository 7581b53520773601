package io.github.verbs4j.testing;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test an open context and a domain. On the model, checks that closing them leaves nothing. */
@OnRig
public abstract class DeviceFixture {
    /** How long to wait for what must happen. Under emulation anything can stall for seconds. */
    public static final Duration PATIENCE = Duration.ofSeconds(30);

    /** How long to wait for what must not. */
    public static final Duration MOMENT = Duration.ofMillis(60);

    protected Context context;
    protected ProtectionDomain domain;
    private int objectsBefore;

    @BeforeEach
    protected void openDevice() {
        objectsBefore = Rig.current() == Rig.MODEL ? Model.liveObjects() : 0;
        context = Verbs.open(Rig.deviceName());
        domain = context.createProtectionDomain();
    }

    @AfterEach
    protected void closeDevice() {
        if (Rig.current() == Rig.MODEL) {
            Model.restore();
        }
        context.close();
        if (Rig.current() == Rig.MODEL) {
            assertThat(Model.liveObjects()).as("live objects").isEqualTo(objectsBefore);
        }
    }

    /** Zeroed memory that allows everything. */
    protected MemoryRegion blank(long size) {
        return Fabric.current() == Fabric.EFA
                ? domain.allocate(size, Access.REMOTE_WRITE, Access.REMOTE_READ)
                : domain.allocate(size, Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC);
    }

    protected MemoryRegion filled(byte[] bytes) {
        MemoryRegion region = blank(bytes.length);
        region.buffer(0, bytes.length).put(bytes);
        return region;
    }

    protected Link<RcQueuePair> link() {
        return Link.of(domain.rcQueuePair());
    }

    public static byte[] random(int length, long seed) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    public static byte[] bytes(MemoryRegion region, long offset, int length) {
        return region.segment().asSlice(offset, length).toArray(JAVA_BYTE);
    }

    public static byte[] bytes(MemoryRegion region) {
        return region.segment().toArray(JAVA_BYTE);
    }

    /** Waits for exactly {@code count} completions. */
    public static List<Done> take(CompletionQueue queue, int count) throws InterruptedException {
        List<Done> taken = new ArrayList<>();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (taken.size() < count) {
            assertThat(System.nanoTime() - deadline)
                    .as(() -> "waiting for " + count + " completions, with " + taken)
                    .isNegative();
            queue.await(completion -> taken.add(Done.of(completion)), count - taken.size(), PATIENCE);
        }
        return taken;
    }

    /** Waits for one completion, which must be a success. */
    public static Done succeed(CompletionQueue queue) throws InterruptedException {
        Done done = take(queue, 1).getFirst();
        assertThat(done.status()).isEqualTo(CompletionStatus.SUCCESS);
        return done;
    }

    public static void assertQuiet(CompletionQueue queue) throws InterruptedException {
        List<Done> taken = new ArrayList<>();
        queue.await(completion -> taken.add(Done.of(completion)), 16, MOMENT);
        assertThat(taken).isEmpty();
    }

    public static void eventually(String what, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - deadline).as("waiting until " + what).isNegative();
            Thread.sleep(1);
        }
    }

    /** Runs a task on a platform thread of its own. */
    public static <T> Future<T> inBackground(Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        Thread.ofPlatform().daemon().start(future);
        return future;
    }

    /** As {@link #inBackground}, and returns once the thread is waiting. */
    public static <T> Future<T> blocked(Callable<T> task) throws InterruptedException {
        return Sleeper.start(false, task).task();
    }

    public static <T> T result(Future<T> future) throws Exception {
        return future.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    /** How many bytes the calling thread allocates while it runs {@code work}. */
    public static long allocatedBy(Runnable work) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        work.run();
        return threads.getCurrentThreadAllocatedBytes() - before;
    }
}
