package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is checked before posting. None of it reaches the device. */
class RefusalTest extends DeviceFixture {
    private RcQueuePair pair;
    private MemoryRegion region;

    @BeforeEach
    void connect() {
        pair = Link.of(domain.rcQueuePair()
                        .sendDepth(4)
                        .receiveDepth(4)
                        .maxScatter(2)
                        .maxInline(32))
                .near();
        region = blank(100);
    }

    @AfterEach
    void nothingWasPosted() {
        assertThat(pair.sendCounters().posted() + pair.receiveCounters().posted())
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({"-1,1", "0,-1", "0,101", "100,1", "101,0", "9223372036854775807,1", "-9223372036854775808,2147483647"})
    void rangesOutsideEitherBuffer(long offset, int length) {
        RemoteBuffer remote = region.remoteBuffer();
        MemoryRegion large = blank(200);
        List<Runnable> attempts = List.of(
                () -> pair.send(1, region, offset, length),
                () -> pair.receive(1, region, offset, length),
                () -> pair.write(1, large, 0, length, remote, offset),
                () -> pair.newBatch(1).read(1, large, 0, length, remote, offset),
                () -> pair.newBatch(1).send(1, region, 0, 1).and(region, offset, length));
        attempts.forEach(attempt -> assertThatThrownBy(attempt::run)
                .isInstanceOf(IndexOutOfBoundsException.class)
                .hasMessageContaining("outside"));
    }

    @Test
    void limitsAreNamed() {
        RemoteBuffer remote = region.remoteBuffer();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.send(1, region, 0, 33, SendFlags.INLINE))
                .withMessageContaining("limit of 32");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.newBatch(1)
                        .send(1, region, 0, 30, SendFlags.INLINE)
                        .and(region, 0, 3))
                .withMessageContaining("limit of 32");
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        pair.newBatch(1).send(1, region, 0, 1).and(region, 0, 1).and(region, 0, 1))
                .withMessageContaining("at most 2 scatter");
        assertThatThrownBy(() ->
                        pair.newBatch(1).write(1, region, 0, 60, remote, 0).and(region, 0, 41))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatIllegalArgumentException().isThrownBy(() -> pair.read(1, region, 0, 8, remote, 0, SendFlags.INLINE));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.fetchAndAdd(1, region, 0, remote, 4, 1, SendFlags.NONE))
                .withMessageContaining("aligned");
        assertThatIllegalArgumentException().isThrownBy(() -> pair.newBatch(5)).withMessageContaining("from 1 to 4");
        assertThatIllegalStateException()
                .isThrownBy(() -> pair.newBatch(1).send(1, region, 0, 1).send(2, region, 0, 1))
                .withMessageContaining("full");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.rcQueuePair().sendDepth(Integer.MAX_VALUE))
                .withMessageContaining("from 1 to");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.rcQueuePair().queueKey(1))
                .withMessageContaining("does not apply to RC");
    }

    @Test
    void resourcesOfAnotherDomainOrContext() {
        MemoryRegion foreign = context.createProtectionDomain().allocate(8, Access.LOCAL_WRITE);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.send(1, foreign, 0, 8))
                .withMessageContaining("another protection domain");
        try (Context other = Verbs.open(Rig.deviceName())) {
            CompletionQueue queue = other.completionQueue(1024).create();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> domain.rcQueuePair().completions(queue).create())
                    .withMessageContaining("another context");
        }
    }

    @Test
    void sendBeforeConnecting() {
        assertThatIllegalStateException()
                .isThrownBy(() -> domain.rcQueuePair().create().send(1, region, 0, 1))
                .withMessageContaining("is in RESET")
                .withMessageContaining("Connect it");
    }

    @Test
    void batchOfAnotherThreadUntilDisowned() throws Exception {
        RcBatch batch = pair.newBatch(2).send(1, region, 0, 1);
        assertThatThrownBy(() -> result(inBackground(batch::size))).hasCauseInstanceOf(WrongThreadException.class);
        batch.disown();
        assertThat(result(inBackground(batch::size))).isEqualTo(1);
        assertThatThrownBy(batch::post).isInstanceOf(WrongThreadException.class);
    }
}
