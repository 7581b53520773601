package io.github.verbs4j.blocks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Footprint;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * One fault at each place of an {@link Exchange} in turn. It goes on or fails aloud, and closing releases everything.
 * Only a thorough run has time for every place; any other takes a sample.
 */
@OnRig(Rig.MODEL)
@Tag("soak")
class BlockFaultTest extends BlockFixture {
    @Test
    void eachCommandToTheKernelFailsInTurn() throws Exception {
        Path file = file(Exchange.BYTES);
        Footprint.History footprint = new Footprint.History();
        long before = Model.commandCount();
        new Exchange(file, _ -> false).run();
        long commands = Model.commandCount() - before;
        assertThat(commands).isGreaterThan(50);
        for (int nth = 1; nth <= commands; nth += Rig.isThorough() ? 1 : 3) {
            Model.failCommand(nth, Model.ENOMEM);
            try {
                new Exchange(file, failure -> failure instanceof VerbsException || isRefusal(failure)).run();
            } catch (Exception e) {
                throw new AssertionError("after the failure of command " + nth, e);
            }
            Model.failCommand(0, 0);
            footprint.assertUnchanged();
        }
    }

    private static boolean isRefusal(Throwable failure) {
        return failure instanceof BlockException refused && refused.reason() == BlockException.Reason.REJECTED;
    }

    static final class SampledSweep {
        public static void main(String[] arguments) throws Exception {
            Sweep.run(16, 4);
        }
    }

    static final class Sweep {
        public static void main(String[] arguments) throws Exception {
            run(1, 1);
        }

        static void run(int oneSiteIn, int oneOtherSiteIn) throws Exception {
            Path file = Files.write(Files.createTempFile("block", ""), Exchange.BYTES);
            file.toFile().deleteOnExit();
            Footprint.History footprint = new Footprint.History();
            int sites = new SiteSweep(_ -> true, site -> isSwept(site) && site.hashCode() % oneSiteIn == 0).run(() -> {
                new Exchange(file, Sweep::isOfAnError).run();
                SiteSweep.spare(() -> {
                    // A manager or context that failed to open has no parent to release what it left, so the next one
                    // does.
                    if (Fabric.current() == Fabric.EFA) {
                        Verbs.open().close();
                    } else {
                        ConnectionManager.open().close();
                    }
                    footprint.assertUnchanged();
                });
            });
            System.out.println(sites + " sites");
            assertThat(sites).isGreaterThan(400 / oneSiteIn);
            Predicate<String> ofPolling =
                    site -> site.matches(".* blocks/(\\w+/)*Poll.*") && site.hashCode() % oneOtherSiteIn == 0;
            int pollingSites = new SiteSweep(_ -> true, ofPolling).run(() -> {
                new Exchange(file, Sweep::isOfAnError).runPolling();
                footprint.assertUnchanged();
            });
            assertThat(pollingSites).isGreaterThan(20 / oneOtherSiteIn / 2);
            Predicate<String> ofCluster =
                    site -> site.matches(".* blocks/(\\w+/)*Cluster.*") && site.hashCode() % oneOtherSiteIn == 0;
            int clusterSites = new SiteSweep(_ -> true, ofCluster).run(() -> {
                new Exchange(file, Sweep::isOfAnError).runCluster();
                footprint.assertUnchanged();
            });
            assertThat(clusterSites).isGreaterThan(40 / oneOtherSiteIn / 2);
        }

        /** A thread has stack to spare for its first call, and so has the thread of the sockets for its handlers. */
        private static boolean isSwept(String site) {
            return site.contains(" blocks/")
                    && !site.matches("call blocks/.*/(Acceptor|ClientThread)\\.lambda\\$(start|new)\\$\\d+")
                    && !site.matches("call (Background.persist in )?blocks/.*\\$1\\.(completed|failed).*");
        }

        /** An error in the server fails a connect, and one in the client's thread may interrupt a put. */
        private static boolean isOfAnError(Throwable failure) {
            for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                if (cause instanceof VirtualMachineError) {
                    return true;
                }
            }
            return failure instanceof VerbsException;
        }
    }

    @Test
    @Tag("one-path")
    void anErrorOfTheJvmStrikesEachCallAndAllocationInTurn() throws Exception {
        Child.runWithProbes(Rig.isThorough() ? Sweep.class : SampledSweep.class);
    }

    static final class FullHeap extends BlockFixture {
        private static volatile Object[] ballast;

        void main() throws Exception {
            start(Hosts.ROCE, patient());
            Ticket ticket = server.export(served(Exchange.BYTES)).ticket();
            MemoryRegion target = client.domain().allocate(ticket.size(), Access.LOCAL_WRITE);
            result(client.fetch(ticket, target, 0));
            Thread.ofPlatform().daemon().start(() -> {
                while (true) {
                    try {
                        client.fetch(ticket, target, 0);
                    } catch (OutOfMemoryError meanwhile) {
                        // The next one may find room.
                    }
                    LockSupport.parkNanos(1_000_000);
                }
            });
            for (int round = 0; round < 2; round++) {
                fillHeap();
                LockSupport.parkNanos(400_000_000);
                ballast = null;
                assertThat(bytes(client.fetch(ticket))).isEqualTo(Exchange.BYTES);
            }
        }

        private static void fillHeap() {
            for (int length = 1 << 16; length > 0; length >>= 4) {
                try {
                    while (true) {
                        Object[] link = new Object[length];
                        link[0] = ballast;
                        ballast = link;
                    }
                } catch (OutOfMemoryError full) {
                    // Smaller ones fill what is left.
                }
            }
        }
    }

    @Test
    void aHeapThatIsFullForAMomentLosesNoServer() throws Exception {
        Child.run(FullHeap.class, "-Xmx16m");
    }
}
