package io.github.verbs4j.safety;

import static io.github.verbs4j.testing.DeviceFixture.blocked;
import static io.github.verbs4j.testing.DeviceFixture.inBackground;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static io.github.verbs4j.testing.DeviceFixture.succeed;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The JVM really runs out of direct memory, heap, stack or descriptors, and then carries on. */
@OnRig(Rig.MODEL)
@Tag("soak")
class ExhaustionTest {
    private static final int DIRECT_LIMIT = 2 << 20;
    private static final String LIMIT_DIRECT_MEMORY = "-XX:MaxDirectMemorySize=" + DIRECT_LIMIT;

    private static ProtectionDomain open() {
        return Verbs.open(Rig.deviceName()).createProtectionDomain();
    }

    /** Runs {@code action}, which may fail, with not a byte of direct memory left. */
    private static void withoutDirectMemory(Runnable action) throws InterruptedException {
        BufferPoolMXBean pool = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(bean -> bean.getName().equals("direct"))
                .findFirst()
                .orElseThrow();
        // What is garbage now would be freed for the action.
        long used;
        do {
            used = pool.getTotalCapacity();
            System.gc();
            Thread.sleep(20);
        } while (pool.getTotalCapacity() != used);
        List<ByteBuffer> hoard = new ArrayList<>(List.of(ByteBuffer.allocateDirect(DIRECT_LIMIT - (int) used)));
        try {
            action.run();
        } catch (OutOfMemoryError allowed) {
            System.out.println(allowed);
        }
        hoard.clear();
    }

    static final class CloseWithoutDirectMemory {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = open();
            MemoryRegion region = domain.allocate(4096, Access.LOCAL_WRITE);
            CompletionQueue queue = domain.context().completionQueue(512).create();
            Link<RcQueuePair> link = Link.of(domain.rcQueuePair().completions(queue));
            link.near().receive(1, region, 0, 64);
            link.far().receive(2, region, 64, 64);
            link.near().send(3, region, 128, 8);

            withoutDirectMemory(queue::close);
            queue.close();

            assertThat(DeviceFixture.take(queue, 3)).extracting(Done::id).containsExactlyInAnyOrder(1L, 2L, 3L);
            domain.context().close();
            result(region.released());
            assertThat(Model.liveObjects()).isZero();
        }
    }

    @Test
    void closeWithoutDirectMemoryReleasesEverythingAtOnceOrWhenRepeated() throws Exception {
        Child.run(CloseWithoutDirectMemory.class, LIMIT_DIRECT_MEMORY);
    }

    static final class CreateWithoutDirectMemory {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = open();
            CompletionQueue queue = domain.context().completionQueue(1024).create();
            for (Runnable create : List.<Runnable>of(
                    domain.sharedReceiveQueue().completions(queue)::create,
                    domain.workQueue().completions(queue)::create,
                    domain.rcQueuePair().completions(queue)::create)) {
                create.run();
                withoutDirectMemory(create);
            }
            queue.close();
            domain.close();
            assertThat(domain.context().liveResources()).isEmpty();
            domain.context().close();
            assertThat(Model.liveObjects()).isZero();
        }
    }

    @Test
    void createWithoutDirectMemoryLeavesNothingThatKeepsItsParentsOpen() throws Exception {
        Child.run(CreateWithoutDirectMemory.class, LIMIT_DIRECT_MEMORY);
    }

    static final class EventWithoutHeap {
        private static Object[] hoard;

        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = open();
            MemoryRegion region = domain.allocate(4096, Access.LOCAL_WRITE);
            Link<RcQueuePair> link = Link.of(domain.rcQueuePair());
            CompletionQueue received = link.far().receiveCompletions();
            // The JVM allocates as it links and specialises a call, which the first few hundred do.
            for (int round = 300; round >= 0; round--) {
                link.far().receive(1, region, 0, 64);
                received.await(_ -> {}, 1, Duration.ofMillis(1));
                if (round == 0) {
                    fillHeap();
                }
                link.near().send(2, region, 64, 8);
                Thread.sleep(round == 0 ? 1500 : 1);
                hoard = null;
                succeed(received);
                succeed(link.near().sendCompletions());
            }

            link.far().receive(3, region, 0, 64);
            Future<Integer> waiter = blocked(() -> received.await(_ -> {}, 1, Duration.ofDays(1)));
            link.near().send(4, region, 64, 8);
            assertThat(result(waiter)).isOne();
        }

        private static void fillHeap() {
            for (int size = 1 << 16; size > 0; ) {
                try {
                    Object[] next = new Object[size];
                    next[0] = hoard;
                    hoard = next;
                } catch (OutOfMemoryError full) {
                    size /= 2;
                }
            }
        }
    }

    @Test
    void waitersAreStillWokenAfterAnEventMetAFullHeap() throws Exception {
        Child.run(EventWithoutHeap.class, "-Xmx24m");
    }

    static final class CallsAtTheEndOfTheStack {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = open();
            MemoryRegion region = domain.allocate(4096, Access.LOCAL_WRITE);
            RcQueuePair pair = domain.rcQueuePair().receiveDepth(4096).create();
            pair.connect(pair.localAddress());
            CompletionHandler ignore = _ -> {};
            for (Runnable call : List.<Runnable>of(
                    () -> pair.receive(1, region, 0, 64),
                    pair::state,
                    () -> pair.receiveCompletions().poll(ignore, 1),
                    () -> domain.allocate(64).close())) {
                call.run();
                result(inBackground(() -> {
                    IntStream.range(0, 10).forEach(_ -> atEveryDepth(call));
                    return call;
                }));
            }
            result(inBackground(Executors.callable(domain.context()::close)));
            assertThat(Model.liveObjects()).isZero();
        }

        /** Makes the call with ever more stack, from none, until it has enough. */
        private static void atEveryDepth(Runnable call) {
            try {
                atEveryDepth(call);
            } catch (StackOverflowError full) {
                call.run();
            }
        }
    }

    @Test
    void contextClosesWhicheverFrameOfACallTheStackRanOutIn() throws Exception {
        Child.run(CallsAtTheEndOfTheStack.class, "-Xss256k");
    }

    static final class OpenWithFewDescriptors {
        private static final int RLIMIT_NOFILE = 7;

        public static void main(String[] arguments) throws Throwable {
            // Loading a class from a folder takes a descriptor, as it does not from a jar.
            LibraryClasses.load();
            // The search opens every jar of the class path, each of which keeps a descriptor.
            assertThat(ClassLoader.getSystemResource("absent")).isNull();
            Verbs.open().close();
            long limit = new File("/proc/self/fd").list().length + 32;
            MethodHandle setLimit = Linker.nativeLinker()
                    .downcallHandle(
                            Linker.nativeLinker().defaultLookup().findOrThrow("setrlimit"),
                            FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS));
            assertThat((int) setLimit.invoke(RLIMIT_NOFILE, Arena.global().allocateFrom(JAVA_LONG, limit, limit)))
                    .isZero();
            for (int free = 0; free < 8; free++) {
                List<FileInputStream> hoard = takeAllBut(free);
                String outcome = "opened";
                try {
                    Verbs.open().close();
                } catch (RuntimeException e) {
                    outcome = e.getMessage().replace('\n', ' ');
                }
                for (FileInputStream file : hoard) {
                    file.close();
                }
                System.out.println("free: " + free + ", " + outcome);
            }
        }

        private static List<FileInputStream> takeAllBut(int free) throws IOException {
            List<FileInputStream> hoard = new ArrayList<>();
            try {
                while (true) {
                    hoard.add(new FileInputStream("/dev/null"));
                }
            } catch (FileNotFoundException full) {
                for (int i = 0; i < free; i++) {
                    hoard.removeLast().close();
                }
            }
            return hoard;
        }
    }

    @Test
    void runningOutOfDescriptorsIsNotBlamedOnTheDriver() throws Exception {
        List<String> outcomes = Child.run(OpenWithFewDescriptors.class)
                .lines()
                .filter(line -> line.startsWith("free: "))
                .toList();
        assertThat(outcomes).hasSize(8).allMatch(line -> line.endsWith("opened") || line.contains("ulimit -n"));
        assertThat(outcomes.getFirst()).contains("ulimit -n");
        assertThat(outcomes.getLast()).endsWith("opened");
    }
}
