package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A connection manager over rxe or siw, or for a subclass that says so over the model. */
@OnRig(Rig.VM)
abstract class CmFixture extends DeviceFixture {
    static final CmOptions OPTIONS = CmOptions.defaults().withTimeout(PATIENCE).withAckTimeout(Duration.ofMillis(500));

    ConnectionManager manager;

    static List<String> hosts() {
        return Hosts.all();
    }

    static List<String> ipv4Hosts() {
        return Hosts.ipv4();
    }

    @BeforeEach
    void openManager() {
        manager = ConnectionManager.open(domain);
    }

    @AfterEach
    void closeManager() {
        manager.close();
    }

    Listener listen(String host) {
        return manager.listen(at(host, 0), OPTIONS);
    }

    record Ends(Connection client, Connection server) {}

    Ends connect(String host) throws Exception {
        try (Listener listener = listen(host)) {
            Future<Connection> client = manager.connectAsync(listener.localAddress(), OPTIONS);
            Connection server = listener.accept(PATIENCE).orElseThrow();
            return new Ends(result(client), server);
        }
    }

    static void assertCarries(Connection client, Connection server) throws Exception {
        byte[] data = random(10_000, 1);
        MemoryRegion local = client.domain().allocate(20_000, Access.REMOTE_WRITE);
        MemoryRegion remote = server.domain().allocate(10_100, Access.REMOTE_WRITE, Access.REMOTE_READ);
        local.buffer(0, 10_000).put(data);
        server.queuePair().receive(1, remote, 10_000, 100);
        client.queuePair()
                .newBatch(3)
                .write(1, local, 0, 10_000, remote.remoteBuffer(), 0)
                .read(2, local, 10_000, 10_000, remote.remoteBuffer(), 0)
                .send(3, local, 0, 100)
                .post();

        // siw by itself would complete the send before the read.
        assertThat(take(client.queuePair().sendCompletions(), 3))
                .allMatch(done -> done.status() == CompletionStatus.SUCCESS)
                .extracting(Done::id)
                .containsExactly(1L, 2L, 3L);
        succeed(server.queuePair().receiveCompletions());
        assertThat(bytes(local, 10_000, 10_000)).isEqualTo(data);
        assertThat(bytes(remote, 10_000, 100)).isEqualTo(Arrays.copyOf(data, 100));
    }
}
