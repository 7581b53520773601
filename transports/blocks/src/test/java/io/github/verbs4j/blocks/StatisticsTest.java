package io.github.verbs4j.blocks;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Access;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Future;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class StatisticsTest extends BlockFixture {
    private static final int SIZE = 1 << 20;

    @Test
    void theSnapshotAndTheMxBeanFollowClientsAndServers() throws Exception {
        BlockStatistics before = BlockStatistics.snapshot();
        start(Hosts.ROCE, patient().budget(SIZE));
        Ticket ticket =
                server.export(served(random(SIZE, 1)), Access.REMOTE_WRITE).ticket();
        result(client.put(ticket.slice(0, 100), MemorySegment.ofArray(new byte[100])));
        Block first = result(client.fetch(ticket));
        Future<Block> second = client.fetch(ticket);
        eventually("a fetch waits for memory", () -> BlockStatistics.snapshot().stalls() > before.stalls());
        first.close();
        result(second).close();
        BlockServer closedToAll =
                closeLater(BlockServer.builder().admit((_, _) -> false).listen(at(Hosts.ROCE, 0)));
        assertThatThrownBy(() -> patient().connect(closedToAll.localAddress())).isInstanceOf(BlockException.class);

        BlockStatistics busy = BlockStatistics.snapshot();
        assertThat(busy.clientConnections()).isEqualTo(before.clientConnections() + 1);
        assertThat(busy.serverConnections()).isEqualTo(before.serverConnections() + 1);
        assertThat(busy.bytesPut()).isEqualTo(before.bytesPut() + 100);
        assertThat(busy.pinnedBytes()).isGreaterThan(before.pinnedBytes() + 2 * SIZE);
        assertThat(busy.refusals()).isEqualTo(before.refusals() + 1);
        closeAll();
        assertThat(BlockStatistics.snapshot().pinnedBytes()).isEqualTo(before.pinnedBytes());
        assertThat(ManagementFactory.getPlatformMBeanServer()
                        .getAttribute(new ObjectName("io.github.verbs4j:type=Blocks"), "BytesFetched"))
                .isEqualTo(before.bytesFetched() + 2 * SIZE);
    }
}
