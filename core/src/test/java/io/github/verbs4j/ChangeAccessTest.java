package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@OnRig(Rig.MODEL)
class ChangeAccessTest extends DeviceFixture {
    private CompletionStatus write(MemoryRegion source, RemoteBuffer target) throws InterruptedException {
        Link<RcQueuePair> link = link();
        link.near().write(1, source, 0, 100, target, 0);
        return take(link.near().sendCompletions(), 1).getFirst().status();
    }

    @Test
    void peerGainsAndLosesTheRightToWrite() throws Exception {
        MemoryRegion region = domain.allocate(100);
        assertThat(write(filled(random(100, 1)), region.remoteBuffer()))
                .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);

        region.changeAccess(Access.REMOTE_WRITE);
        assertThat(region.access()).containsExactly(Access.LOCAL_WRITE, Access.REMOTE_WRITE);
        assertThat(write(filled(random(100, 2)), region.remoteBuffer())).isEqualTo(CompletionStatus.SUCCESS);

        region.changeAccess(Access.REMOTE_READ);
        assertThat(write(filled(random(100, 3)), region.remoteBuffer()))
                .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(bytes(region)).isEqualTo(random(100, 2));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> link().near().receive(1, region, 0, 1))
                .withMessageContaining("LOCAL_WRITE");
    }

    @Test
    void newKeysAreUsedAtBothEnds() throws Exception {
        MemoryRegion source = filled(random(100, 1));
        MemoryRegion target = blank(100);
        RemoteBuffer before = target.remoteBuffer();
        source.changeAccess(Access.WINDOW_BIND);
        target.changeAccess(Access.WINDOW_BIND, Access.REMOTE_WRITE);

        assertThat(write(source, before)).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(write(source, target.remoteBuffer())).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(bytes(target)).isEqualTo(random(100, 1));
    }

    @Test
    void pagingStaysAsItWas() {
        MemoryRegion paged = domain.allocate(100, Access.ON_DEMAND);
        MemoryRegion pinned = domain.allocate(100);
        paged.changeAccess(Access.LOCAL_WRITE);
        pinned.changeAccess(Access.ON_DEMAND);
        paged.prefetch(0, 100);

        assertThat(paged.access()).containsExactly(Access.LOCAL_WRITE, Access.ON_DEMAND);
        assertThat(pinned.access()).isEmpty();
    }

    @Test
    void readOnlyFileCannotBecomeWritable(@TempDir Path folder) throws Exception {
        MemoryRegion region = domain.map(Files.write(folder.resolve("file"), new byte[1]));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> region.changeAccess(Access.LOCAL_WRITE))
                .withMessageContaining("Read-only");
        assertThat(region.isOpen()).isTrue();
    }

    @Test
    void failureClosesTheRegion() {
        MemoryRegion region = blank(100);
        Model.failCommand(1, Model.ENOMEM);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(region::changeAccess)
                .withMessageContainingAll("ibv_rereg_mr", "ENOMEM");
        assertThat(region.released()).isDone();
    }
}
