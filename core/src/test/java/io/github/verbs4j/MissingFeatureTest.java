package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;

/** What a rig answers when it is asked for a feature that only the other has. */
class MissingFeatureTest extends DeviceFixture {
    @Test
    @OnRig(Rig.VM)
    void providerWithoutTheVerbLeavesTheRegionAsItWas() throws Exception {
        MemoryRegion region = blank(100);
        assertThatExceptionOfType(UnsupportedVerbException.class).isThrownBy(region::changeAccess);
        RcQueuePair pair = link().near();
        pair.write(1, filled(random(100, 1)), 0, 100, region.remoteBuffer(), 0);
        assertThat(take(pair.sendCompletions(), 1).getFirst().status()).isEqualTo(CompletionStatus.SUCCESS);
    }

    @Test
    @OnRig(Rig.VM)
    void aDeviceWithNoMemorySaysSo() {
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> domain.allocateOnDevice(4))
                .withMessageContaining("memory of its own");
    }

    @Test
    @OnRig(Rig.VM)
    void softRoceSaysThatItHasNoXrc() {
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(context::createXrcDomain)
                .withMessageContaining("does not support XRC");
        assertThatExceptionOfType(UnsupportedVerbException.class).isThrownBy(domain.xrcSendQueuePair()::create);
    }

    @Test
    @OnRig(Rig.MODEL)
    void withoutTheOptionOrTheFeatureOfAtomicWritesTheErrorSaysWhich() {
        RcQueuePair pair = link().near();
        RemoteBuffer target = blank(8).remoteBuffer();
        assertThatIllegalStateException()
                .isThrownBy(() -> pair.atomicWrite(1, 1, target, 0, SendFlags.NONE))
                .withMessageContaining("atomicWrites()");
        assertThatIllegalStateException()
                .isThrownBy(() -> pair.flush(1, target, 0, 8, SendFlags.NONE))
                .withMessageContaining("flushes()");
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(domain.rcQueuePair().atomicWrites()::create)
                .withMessageContaining("does not support atomic writes");
    }
}
