package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.SERVER_LOST;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.LossyLink;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PeersTest extends BlockFixture {
    @Test
    void theServerDecidesWhoConnects() throws Exception {
        server = closeLater(BlockServer.builder()
                .admit((peer, credential) ->
                        peer.getAddress().equals(at(Hosts.ROCE, 0).getAddress())
                                && Arrays.equals(credential, new byte[] {7, 0}))
                .listen(at(Hosts.ROCE, 0)));
        assertThatThrownBy(() -> patient().credential(new byte[] {7}).connect(server.localAddress()))
                .isInstanceOf(BlockException.class)
                .hasMessageContaining("does not admit");
        client = patient().credential(new byte[] {7, 0}).connect(server.localAddress());
        assertThat(server.clientCount()).isOne();
        client.close();
        eventually("the server has let it go", () -> server.clientCount() == 0);
    }

    @Test
    @OnFabric(except = Fabric.EFA)
    void strangersAreToldApart() throws Exception {
        start();
        BlockServer other = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        failure(client.fetch(other.export(file(new byte[10])).ticket()), BlockException.Reason.FOREIGN);
        ConnectionManager manager = closeLater(ConnectionManager.open(domain));
        assertThatThrownBy(() -> manager.connect(server.localAddress())).hasMessageContaining("rejected");
        Listener listener = manager.listen(at(Hosts.ROCE, 0));
        inBackground(() -> listener.accept(PATIENCE));
        assertThatThrownBy(() -> BlockClient.connect(listener.localAddress())).hasMessageContaining("no block server");
    }

    @Test
    @OnRig(Rig.MODEL)
    void aDeadLinkIsNoticedWhileIdleAndNamedByItsFirstCause() throws Exception {
        start(Hosts.ROCE, BlockClient.builder().peerTimeout(Duration.ofSeconds(1)));
        Ticket ticket = server.export(served(new byte[10])).ticket();
        Model.setPortActive(false);
        try {
            assertThat(failure(client.ended(), SERVER_LOST))
                    .hasMessageContaining("RETRY_EXCEEDED")
                    .message()
                    .doesNotContain("FLUSHED");
            failure(client.fetch(ticket), SERVER_LOST);
            eventually("the server has dropped the silent client", () -> server.clientCount() == 0);
        } finally {
            Model.setPortActive(true);
        }
    }

    /** Exports a file, prints its port and the ticket, and waits to be killed. */
    static final class Server {
        static void main(String[] arguments) throws InterruptedException {
            BlockServer server = BlockServer.listen(at(Hosts.ROCE, 0));
            byte[] ticket = server.export(Path.of(arguments[0])).ticket().toBytes();
            System.out.println("Serving " + server.localAddress().getPort() + " "
                    + HexFormat.of().formatHex(ticket) + " .");
            Thread.sleep(PATIENCE.multipliedBy(4));
        }
    }

    @Test
    @Tag("soak")
    void aKilledServerEndsEachFetchWholeOrAsLost() throws Exception {
        byte[] bytes = random(100_000, 1);
        Program peer = closeLater(Program.start(Program.command(
                Program.java(List.of(), Server.class, file(bytes).toString()))));
        peer.awaitOutput(" .\n");
        String[] words = peer.output().replaceFirst("(?s).*Serving ", "").split(" ");
        client = closeLater(patient().budget(1 << 20).connect(at(Hosts.ROCE, Integer.parseInt(words[0]))));
        Ticket ticket = Ticket.fromBytes(HexFormat.of().parseHex(words[1]));
        List<CompletableFuture<Block>> blocks = client.fetchAll(Collections.nCopies(100, ticket));
        assertThat(bytes(blocks.getFirst())).isEqualTo(bytes);
        peer.kill();
        for (CompletableFuture<Block> block : blocks.subList(1, 99)) {
            if (catchThrowable(() -> result(block)) == null) {
                assertThat(bytes(block)).isEqualTo(bytes);
            } else {
                failure(block, SERVER_LOST);
            }
        }
        assertThat(failure(blocks.getLast(), SERVER_LOST)).message().doesNotContain("FLUSHED");
    }

    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void everyBlockArrivesThroughFivePercentLoss() throws Exception {
        LossyLink.add();
        try {
            assertThat(Child.run(ThroughLoss.class)).containsPattern("dropped [1-9]");
        } finally {
            LossyLink.remove();
        }
    }

    static final class ThroughLoss extends BlockFixture {
        void main() throws Exception {
            CmOptions fromLeft = CmOptions.defaults()
                    .withAckTimeout(Duration.ofMillis(67))
                    .withSource(InetAddress.ofLiteral(LossyLink.LEFT));
            server = BlockServer.listen(at(LossyLink.RIGHT, 0));
            client = patient().options(fromLeft).connect(server.localAddress());
            byte[] bytes = random(110_000, 1);
            Export export = server.export(served(bytes));
            Program.shell("for end in left right; do tc qdisc add dev $end root netem loss 5%; done");
            List<CompletableFuture<Block>> blocks = client.fetchAll(IntStream.range(0, 50)
                    .mapToObj(i -> export.slice(2000L * i, 200L * i))
                    .toList());
            CompletableFuture.allOf(blocks.toArray(CompletableFuture[]::new)).join();
            for (int i = 0; i < blocks.size(); i++) {
                byte[] expected = Arrays.copyOfRange(bytes, 2000 * i, 2200 * i);
                assertThat(bytes(blocks.get(i))).isEqualTo(expected);
                // Alone, each block has a read of the stamp to itself, so some of those are lost too.
                assertThat(bytes(client.fetch(export.slice(2000L * i, 200L * i))))
                        .isEqualTo(expected);
            }
            System.out.println(Program.shell("tc -s qdisc show dev right"));
        }
    }
}
