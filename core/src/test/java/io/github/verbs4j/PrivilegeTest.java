package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer with a wrong key, range or right gets an error and changes nothing. */
class PrivilegeTest extends DeviceFixture {
    private Link<RcQueuePair> link;
    private MemoryRegion source;

    @BeforeEach
    void connect() {
        link = link();
        source = filled(random(64, 1));
    }

    private CompletionStatus write(RemoteBuffer target) throws Exception {
        link.near().write(1, source, 0, (int) Math.min(64, target.size()), target, 0);
        return take(link.near().sendCompletions(), 1).getFirst().status();
    }

    @ParameterizedTest
    @ValueSource(strings = {"no right", "read only", "wrong key", "past the end", "closed", "other domain"})
    void writeIsRefused(String fault) throws Exception {
        MemorySegment memory = Arena.ofAuto().allocate(128);
        ProtectionDomain owner = fault.equals("other domain") ? context.createProtectionDomain() : domain;
        MemoryRegion region = owner.registerUnchecked(
                memory.asSlice(0, 64),
                switch (fault) {
                    case "no right" -> Access.LOCAL_WRITE;
                    case "read only" -> Access.REMOTE_READ;
                    default -> Access.REMOTE_WRITE;
                });
        RemoteBuffer real = region.remoteBuffer();
        if (fault.equals("closed")) {
            region.close();
        }

        assertThat(write(new RemoteBuffer(
                        real.address() + (fault.equals("past the end") ? 1 : 0),
                        64,
                        real.key() ^ (fault.equals("wrong key") ? 1 : 0))))
                .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(memory.toArray(JAVA_BYTE)).containsOnly(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void readsAndAtomicsNeedTheirOwnRights(boolean atomic) throws Exception {
        MemoryRegion secret = domain.allocate(8, Access.REMOTE_WRITE);
        secret.segment().fill((byte) 7);
        MemoryRegion target = blank(8);
        if (atomic) {
            link.near().fetchAndAdd(1, target, 0, secret.remoteBuffer(), 0, 1, SendFlags.NONE);
        } else {
            link.near().read(1, target, 0, 8, secret.remoteBuffer(), 0);
        }
        assertThat(take(link.near().sendCompletions(), 1).getFirst().status())
                .isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(bytes(target)).containsOnly(0);
        assertThat(bytes(secret)).containsOnly(7);
    }

    @Test
    void queuePairCanWithholdWhatARegionAllows() throws Exception {
        link = Link.of(domain.rcQueuePair().remoteAccess(Access.REMOTE_READ));
        MemoryRegion target = blank(64);
        assertThat(write(target.remoteBuffer()))
                .isIn(CompletionStatus.REMOTE_ACCESS_ERROR, CompletionStatus.REMOTE_INVALID_REQUEST);
        assertThat(bytes(target)).containsOnly(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "remote", "close", "rebind"})
    void windowOpensItsRangeUntilItIsRevoked(String revocation) throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        MemoryRegion region = domain.allocate(256, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        MemoryWindow window = domain.createMemoryWindow();
        RemoteBuffer opened = link.far().bind(1, window, region, 100, 64, Access.REMOTE_WRITE);
        assertThat(succeed(link.far().sendCompletions()).operation()).isEqualTo(Operation.BIND);
        assertThat(write(opened)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(bytes(region, 100, 64)).isEqualTo(random(64, 1));
        region.segment().fill((byte) 0);

        revoke(revocation, window, region, opened);
        assertThat(write(opened)).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(bytes(region, 100, 64)).containsOnly(0);
    }

    private void revoke(String how, MemoryWindow window, MemoryRegion region, RemoteBuffer opened) throws Exception {
        if (how.equals("close")) {
            window.close();
        } else if (how.equals("remote")) {
            link.far().receive(1, region, 0, 8);
            link.near().sendWithInvalidate(1, source, 0, 0, opened, SendFlags.NONE);
            succeed(link.near().sendCompletions());
            assertThat(link.far()
                            .receiveCompletions()
                            .await(done -> assertThat(done.invalidatedKey()).isEqualTo(opened.key()), 1, PATIENCE))
                    .isEqualTo(1);
        } else {
            link.far().invalidate(2, window);
            assertThat(succeed(link.far().sendCompletions()).operation()).isEqualTo(Operation.INVALIDATE);
        }
        if (how.equals("rebind")) {
            RemoteBuffer again = link.far().bind(3, window, region, 0, 64, Access.REMOTE_WRITE);
            succeed(link.far().sendCompletions());
            assertThat(write(again)).isEqualTo(CompletionStatus.SUCCESS);
        }
    }

    @Test
    void windowThatMayBeFreeIsNotInvalidated() throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        MemoryWindow window = domain.createMemoryWindow();
        MemoryRegion region = domain.allocate(64, Access.WINDOW_BIND);
        RcQueuePair pair = link.far();
        assertThatIllegalStateException().isThrownBy(() -> pair.invalidate(1, window));
        pair.bind(1, window, region, 0, 64, Access.REMOTE_READ);
        assertThatIllegalStateException().isThrownBy(() -> link.near().invalidate(1, window));
        pair.invalidate(2, window);
        assertThatIllegalStateException().isThrownBy(() -> pair.invalidate(3, window));
        pair.bind(4, window, region, 0, 64, Access.REMOTE_READ);
        pair.reset();
        pair.connect(pair.localAddress());
        assertThatIllegalStateException().isThrownBy(() -> pair.invalidate(5, window));
    }

    @Test
    void windowThatIsBoundIsRefusedAndKeepsItsBinding() throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        MemoryWindow window = domain.createMemoryWindow();
        MemoryRegion region = domain.allocate(128, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        RemoteBuffer opened = link.far().bind(1, window, region, 0, 64, Access.REMOTE_WRITE);
        assertThatIllegalStateException()
                .isThrownBy(() -> link.far().bind(2, window, region, 64, 64, Access.REMOTE_WRITE))
                .withMessageContaining("Invalidate it first");
        succeed(link.far().sendCompletions());
        assertThat(write(opened)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(bytes(region, 0, 64)).isEqualTo(random(64, 1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void windowThatThePeerInvalidatedCanBeBoundAgain(boolean polled) throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        MemoryWindow window = domain.createMemoryWindow();
        MemoryRegion region = domain.allocate(128, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        RemoteBuffer opened = link.far().bind(1, window, region, 0, 64, Access.REMOTE_WRITE);
        succeed(link.far().sendCompletions());
        link.far().receive(2, region, 0, 8);
        link.near().sendWithInvalidate(3, source, 0, 0, opened, SendFlags.NONE);
        succeed(link.near().sendCompletions());
        if (polled) {
            succeed(link.far().receiveCompletions());
            assertThatIllegalStateException()
                    .isThrownBy(() -> link.far().invalidate(4, window))
                    .withMessageContaining("invalidated already");
        }

        RemoteBuffer again = link.far().bind(5, window, region, 64, 64, Access.REMOTE_WRITE);
        succeed(link.far().sendCompletions());
        assertThat(write(again)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(bytes(region, 64, 64)).isEqualTo(random(64, 1));
    }

    /** The device still has the first binding, and would refuse to deregister its region. */
    @Test
    @OnRig(Rig.MODEL)
    void windowWhoseInvalidationFailedClosesWithItsFormerRegion() throws Exception {
        MemoryWindow window = domain.createMemoryWindow();
        MemoryRegion first = domain.allocate(64, Access.WINDOW_BIND);
        link.far().bind(1, window, first, 0, 64, Access.REMOTE_READ);
        succeed(link.far().sendCompletions());
        Model.failQueue(link.far().number());
        link.far().invalidate(2, window);
        link.far().bind(3, window, domain.allocate(64, Access.WINDOW_BIND), 0, 64, Access.REMOTE_READ);
        assertThat(take(link.far().sendCompletions(), 2)).noneMatch(done -> done.status() == CompletionStatus.SUCCESS);

        first.close();
        assertThat(window.isOpen()).isFalse();
    }

    @Test
    void windowClosesWithItsQueuePair() throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        MemoryWindow window = domain.createMemoryWindow();
        link.far().bind(1, window, domain.allocate(64, Access.WINDOW_BIND), 0, 64, Access.REMOTE_READ);
        succeed(link.far().sendCompletions());
        link.far().close();
        assertThat(window.isOpen()).isFalse();
    }

    @Test
    void windowClosesWithItsRegion() throws Exception {
        assumeTrue(context.attributes().supportsMemoryWindows());
        MemoryRegion region = domain.allocate(64, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        MemoryWindow window = domain.createMemoryWindow();
        RemoteBuffer opened = link.far().bind(1, window, region, 0, 64, Access.REMOTE_WRITE);
        succeed(link.far().sendCompletions());
        region.close();

        assertThat(window.isOpen()).isFalse();
        assertThat(write(opened)).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    }
}
