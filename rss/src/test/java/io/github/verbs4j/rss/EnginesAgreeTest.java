package io.github.verbs4j.rss;

import static io.github.verbs4j.testing.Frames.UNTAGGED;
import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Gives both engines the same frames and calls, and compares what they deliver and count. */
@OnRig(Rig.MODEL)
class EnginesAgreeTest extends DeviceFixture {
    private static final int QUEUES = 3;
    private static final int STEPS = 600;
    private static final int BUFFER = 128;

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void sameProgramGivesSamePacketsAndCounts(int seed) {
        List<String> hardware = new Run(RssEngine.HARDWARE, seed, STEPS * 8).play();
        assertThat(new Run(RssEngine.SOFTWARE, seed, STEPS * 8).play()).containsExactlyElementsOf(hardware);
        assertThat(hardware).filteredOn(line -> line.startsWith("packet")).hasSizeGreaterThan(30);
    }

    /** Such a parent overflows between polls, so the packets differ. Each is still delivered or counted. */
    @ParameterizedTest
    @MethodSource("seeds")
    void shallowParentLosesNothingUncounted(int seed) {
        assertThat(new Run(RssEngine.SOFTWARE, seed, 4).play()).isNotEmpty();
    }

    private final class Run {
        private final Random random;
        private final RssGroup group;
        private final List<String> log = new ArrayList<>();
        private final List<Packet> kept = new ArrayList<>();
        private final long droppedBefore = Model.droppedFrames();
        private int sent;

        Run(RssEngine engine, int seed, int parentDepth) {
            random = new Random(seed);
            RssGroupBuilder builder = RssGroup.builder(domain, RssTraffic.ETHERNET, engine)
                    .queues(QUEUES)
                    .parentDepth(parentDepth)
                    .filter(FlowRule.all().withDestinationPort(Protocol.UDP, 9000));
            for (int queue = 0; queue < QUEUES; queue++) {
                builder.queue(
                        queue,
                        RssQueueOptions.defaults()
                                .withDepth(random.nextInt(1, 20))
                                .withBufferSize(BUFFER));
            }
            group = builder.create();
        }

        List<String> play() {
            try (group) {
                for (int step = 0; step < STEPS; step++) {
                    step(group.queue(random.nextInt(QUEUES)));
                }
                long lost = Model.droppedFrames() - droppedBefore;
                RssCounters all = group.counters();
                assertThat(all.dropped().orElseThrow())
                        .isGreaterThanOrEqualTo(lost + all.oversized())
                        .isPositive();
                assertEveryMatchIsAccountedFor();
            }
            return log;
        }

        /** Sends only what the first filter matches, and compares with the counts. */
        private void assertEveryMatchIsAccountedFor() {
            long before = accounted();
            for (int i = 0; i < 100; i++) {
                Model.inject(Frames.udp(at("198.51.100.1", i), at("192.0.2.1", 9000)));
            }
            assertThat(accounted() - before).isEqualTo(100);
        }

        private long accounted() {
            RssCounters all = group.counters();
            return all.packets() + all.inUse() - all.retained() + all.dropped().orElseThrow();
        }

        private void step(RssQueue queue) {
            switch (random.nextInt(24)) {
                case 0 -> queue.stop();
                case 1, 2, 3 -> queue.reset();
                case 4, 5 -> {
                    if (!kept.isEmpty()) {
                        Packet packet = kept.remove(random.nextInt(kept.size()));
                        note(packet);
                        packet.release();
                    }
                }
                case 6 ->
                    group.setTable(RssTable.weighted(1 + random.nextInt(2), random.nextInt(3), random.nextInt(3)));
                case 7 -> changeFilters();
                case 8, 9 -> changeJoins(queue);
                case 10 -> count();
                case 11 -> {
                    inject(BUFFER + random.nextInt(3000));
                    // In the hardware engine it keeps a buffer until the next poll or count.
                    count();
                }
                case 12, 13, 14, 15, 16 ->
                    IntStream.range(0, random.nextInt(16)).forEach(_ -> inject(8));
                default -> log.add("poll " + queue.poll(this::handle, random.nextInt(1, 12)));
            }
        }

        private void changeFilters() {
            List<RssFilter> filters = group.filters();
            if (filters.size() > 2) {
                filters.get(random.nextInt(1, filters.size())).close();
            } else if (random.nextBoolean()) {
                group.addFilter(FlowRule.all().withDestinationPorts(Protocol.values()[random.nextInt(2)], ports()));
            } else {
                group.addFilter(FlowRule.all()
                        .withSource(Subnet.of(source(true).getAddress()))
                        .withDrop());
            }
        }

        private void changeJoins(RssQueue queue) {
            InetAddress address = InetAddress.ofLiteral("239.1.1." + random.nextInt(2));
            RssMembership joined = group.memberships().stream()
                    .filter(membership -> membership.group().equals(address))
                    .findFirst()
                    .orElse(null);
            int choice = random.nextInt(4);
            if (joined == null) {
                MulticastJoin join = MulticastJoin.of(address);
                group.join(List.of(join, join.withQueue(queue.index()), join.withPorts(ports()), join.withVlan(5))
                        .get(choice));
            } else {
                List.<Runnable>of(joined::close, joined::unpin, () -> joined.pin(queue.index()))
                        .get(Math.min(choice, 2))
                        .run();
            }
        }

        private PortRange ports() {
            int first = random.nextInt(8999, 9003);
            return new PortRange(first, first + random.nextInt(3));
        }

        private InetSocketAddress source(boolean ipv4) {
            return at((ipv4 ? "198.51.100." : "2001:db8::") + random.nextInt(2, 9), random.nextInt(1000, 1010));
        }

        private void inject(int size) {
            String to = List.of("192.0.2.1", "192.0.2.1", "239.1.1.0", "239.1.1.1", "2001:db8::1")
                    .get(random.nextInt(5));
            Model.inject(Frames.ip(
                    random.nextBoolean() ? UNTAGGED : random.nextInt(5, 7),
                    random.nextInt(5) == 0 ? Protocol.TCP : Protocol.UDP,
                    source(to.contains(".")),
                    at(to, random.nextBoolean() ? 9000 : random.nextInt(8999, 9005)),
                    ByteBuffer.allocate(size).putInt(size - 4, ++sent).array()));
        }

        private void handle(Packet packet) {
            note(packet);
            if (random.nextInt(12) == 0) {
                kept.add(packet.keep());
            }
        }

        private void note(Packet packet) {
            log.add("packet " + ByteBuffer.wrap(packet.toBytes()).getInt(packet.length() - 4) + " on "
                    + packet.queue().index() + " by " + packet.filter() + " or " + packet.membership());
        }

        private void count() {
            RssCounters all = group.counters();
            log.add("group " + List.of(all.packets(), all.bytes(), all.dropped(), all.oversized(), all.inUse()));
            long known = 0;
            for (RssQueue queue : group.queues()) {
                RssCounters own = queue.counters();
                log.add(queue.state() + " " + List.of(own.packets(), own.oversized(), own.inUse(), own.retained()));
                known += own.droppedAtLeast();
            }
            boolean allKnown = group.queues().stream()
                    .allMatch(queue -> queue.counters().dropped().isPresent());
            assertThat(known).isBetween(allKnown ? all.droppedAtLeast() : 0, all.droppedAtLeast());
        }
    }
}
