package io.github.verbs4j.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** siw cannot resize a completion queue or fence a read, and connects only through the connection manager. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class SoftIwarpWorkerTest extends WorkerFixture {
    private ConnectionManager manager;

    @Override
    @BeforeEach
    void connect() throws Exception {
        context.close();
        context = Verbs.open("siw0");
        domain = context.createProtectionDomain();
        worker = context.completionQueue(4 * DEPTH).createWorker();
        manager = ConnectionManager.open(domain);
        CmOptions options = CmOptions.defaults().withTimeout(PATIENCE);
        Listener listener = manager.listen(Hosts.at(Hosts.IWARP, 0), options);
        Route route = manager.resolve(listener.localAddress(), options);
        near = noted(route.rcQueuePair());
        Future<Connection> client = route.connectAsync(near);
        ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow();
        far = noted(request.rcQueuePair());
        request.accept(far);
        result(client);
    }

    private RcQueuePair noted(QueuePairBuilder<RcQueuePair> builder) {
        RcQueuePair pair =
                builder.sendDepth(DEPTH).receiveDepth(DEPTH).worker(worker).create();
        pair.onCompletion(note);
        return pair;
    }

    @AfterEach
    void closeManager() {
        manager.close();
    }

    @Test
    void preparedRequestsKeepTheirOrderAndBuffersGoRound() throws Exception {
        MemoryRegion inbox = blank(2 * 8);
        PreparedReceives buffers = far.receiveInto(inbox, 8, note);
        MemoryRegion local = blank(16);
        RemoteBuffer remote = blank(8).remoteBuffer();
        PreparedTransfers writes = near.prepareWrites(local, remote);
        PreparedTransfers reads = near.prepareReads(local, remote, SendFlags.FENCE);
        PreparedSends sends = near.prepareSends(local, SendFlags.FENCE);
        for (int round = 0; round < 2 * DEPTH; round++) {
            local.buffer(0, 8).put(random(8, round));
            writes.add(1, 0, 0, 8);
            reads.add(2, 8, 0, 4);
            reads.add(3, 12, 4, 4);
            sends.add(4, 8, 8);
            sends.submit();
            List<Done> ended = next(2);
            assertThat(ended).extracting(Done::id).containsExactlyInAnyOrder(round % 2L, 4L);
            assertThat(bytes(inbox, buffers.offsetOf(round % 2), 8)).isEqualTo(random(8, round));
        }
        far.close();
        assertThat(next(2)).extracting(Done::status).containsOnly(CompletionStatus.FLUSHED);
        assertThatIllegalArgumentException()
                .isThrownBy(builder().sendDepth(4 * DEPTH).worker(worker)::create)
                .withMessageContaining("Use a second worker");
    }
}
