package io.github.verbs4j.junit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.blocks.Block;
import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;

@OnRig(mainVmOnly = true)
class LentTransportsTest {
    private static final List<BooleanSupplier> STILL_OPEN = new CopyOnWriteArrayList<>();

    @WithRdma
    static class Borrower {
        @Test
        void streams(RdmaChannel client, RdmaChannel server, RdmaChannel other) throws IOException {
            client.outputStream().write(7);
            assertThat(server.inputStream().read()).isEqualTo(7);
            assertThat(other.localAddress()).isNotEqualTo(client.localAddress());
            STILL_OPEN.addAll(List.of(client::isOpen, server::isOpen, other::isOpen));
        }

        @Test
        void blocks(BlockClient client, BlockServer server, ProtectionDomain domain) throws Exception {
            try (MemoryRegion region = domain.allocate(8, Access.REMOTE_READ)) {
                region.buffer(0, 8).putLong(42);
                try (Block block = client.fetch(server.export(region).ticket()).get()) {
                    assertThat(block.buffer().getLong()).isEqualTo(42);
                }
            }
            STILL_OPEN.add(client.allocator()::isOpen);
        }
    }

    @Test
    void streamsAndBlockServersAreLentConnectedAndTakenBack() throws InterruptedException {
        assertThat(Outcomes.of(Borrower.class, Map.of("verbs4j.device", Rig.deviceName())))
                .isEqualTo(Map.of("streams", Outcomes.PASSED, "blocks", Outcomes.PASSED));
        assertThat(STILL_OPEN).hasSize(4).noneMatch(BooleanSupplier::getAsBoolean);
        DeviceFixture.eventually("the streams are freed", io.github.verbs4j.stream.internal.Lease::closeIfIdle);
    }
}
