package io.github.verbs4j.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@OnRig(Rig.MODEL)
class LyingPeerTest extends StreamFixture {
    private RdmaServerChannel listener;
    private ConnectionManager manager;
    private Ends bystander;

    enum Lie {
        TOO_MANY_BYTES("claimed to have written"),
        TOO_MANY_CREDITS("credits into"),
        CREDITS_TAKEN_BACK("credits into"),
        DATA_AFTER_SHUTDOWN("wrote after it had shut"),
        UNKNOWN_OPERATION("unknown message"),
        UNKNOWN_CONTROL("unknown message"),
        SHORT_MESSAGE("bytes, not 4"),
        NEGATIVE_TARGET("offered a buffer of -"),
        TARGET_THAT_WRAPS("offered a buffer of"),
        TARGET_WITH_A_WRONG_KEY("REMOTE_ACCESS_ERROR");

        final String words;

        Lie(String words) {
            this.words = words;
        }
    }

    @BeforeEach
    void open() throws IOException {
        listener = listen(Hosts.ROCE, SMALL);
        manager = closeLater(ConnectionManager.open(domain));
        bystander = connect(Hosts.ROCE, SMALL);
        bystander.client().write(ByteBuffer.wrap(random(4000, 9)));
    }

    @AfterEach
    void bystanderIsUntouched() throws Exception {
        assertThat(bystander.server().inputStream().readNBytes(4000)).isEqualTo(random(4000, 9));
        assertCarries(bystander.server(), bystander.client(), 20_000);
    }

    @ParameterizedTest
    @EnumSource
    void aLieFailsTheConnectionWithItsCauseAfterTheHonestBytes(Lie lie) throws Exception {
        for (int seed = 0; seed < 5; seed++) {
            Random random = new Random(seed);
            try (RawPeer liar = new RawPeer(manager, listener.localAddress());
                    RdmaChannel victim = patient(listener.accept(PATIENCE))) {
                byte[] honest = random(random.nextInt(1, 2048), seed);
                assertThat(liar.write(honest, liar.victimsRing, RawPeer.DATA | honest.length))
                        .isTrue();
                tell(lie, liar, random);
                assertThat(victim.inputStream().readNBytes(honest.length)).isEqualTo(honest);
                assertThatThrownBy(() -> {
                            while (true) {
                                victim.write(ByteBuffer.allocate(1000));
                            }
                        })
                        .as("seed " + seed)
                        .isExactlyInstanceOf(SocketException.class)
                        .hasMessageContaining(lie.words);
                eventually("the liar is cut off", () -> !liar.isConnected());
            }
        }
    }

    private static void tell(Lie lie, RawPeer liar, Random random) throws InterruptedException {
        RemoteBuffer own = liar.memory.remoteBuffer();
        switch (lie) {
            case TOO_MANY_BYTES -> liar.tell(RawPeer.DATA | random.nextInt(4097, 1 << 29));
            case TOO_MANY_CREDITS -> liar.tell(RawPeer.CREDIT | random.nextInt(RawPeer.CREDITS + 1, 1 << 16));
            case CREDITS_TAKEN_BACK -> liar.tell(RawPeer.CREDIT | random.nextInt(RawPeer.CREDITS));
            case DATA_AFTER_SHUTDOWN -> {
                liar.tell(RawPeer.CONTROL | 2);
                liar.tell(RawPeer.DATA | 1);
            }
            case UNKNOWN_OPERATION -> liar.tell(List.of(1, 2, 3, 5, 6).get(random.nextInt(5)) << 29);
            case UNKNOWN_CONTROL -> liar.tell(RawPeer.CONTROL | random.nextInt(3, 1 << 29));
            case SHORT_MESSAGE -> liar.sendBytes(random.nextInt(4));
            case NEGATIVE_TARGET -> liar.offer(own.address(), own.key(), random.nextInt(Integer.MIN_VALUE, 0));
            case TARGET_THAT_WRAPS -> liar.offer(-random.nextInt(1, 100), own.key(), 100);
            case TARGET_WITH_A_WRONG_KEY -> liar.offer(own.address(), own.key() ^ random.nextInt(1, 256), 100);
        }
    }

    /** Whatever it writes and says, calls end in bytes, the end of input or a {@link SocketException}. */
    @Test
    void randomScribblesAndMessagesEndCleanly() throws Exception {
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed);
            try (RawPeer liar = new RawPeer(manager, listener.localAddress());
                    RdmaChannel victim = patient(listener.accept(PATIENCE))) {
                RemoteBuffer all = new RemoteBuffer(liar.victimsTable.address(), 3 * 4096, liar.victimsTable.key());
                Future<?> echo = inBackground(() -> victim.inputStream().transferTo(victim.outputStream()));
                boolean taken = true;
                for (int step = 0; step < 40 && taken && liar.isConnected(); step++) {
                    int offset = random.nextInt(1 << random.nextInt(14));
                    int message = random.nextInt(30) == 0 ? random.nextInt() : RawPeer.DATA | random.nextInt(50);
                    taken = liar.write(random(random.nextInt(64), random.nextLong()), all.slice(offset, 64), message);
                }
                liar.close();
                assertThatThrownBy(() -> result(echo))
                        .as("seed " + seed)
                        .cause()
                        .isExactlyInstanceOf(SocketException.class);
            }
        }
    }

    @Test
    void theKeyOfAnotherConnectionOpensNothing() throws Exception {
        try (RawPeer liar = new RawPeer(manager, listener.localAddress());
                RawPeer other = new RawPeer(manager, listener.localAddress())) {
            assertThat(liar.write(new byte[8], other.victimsRing, RawPeer.DATA)).isFalse();
            assertThat(other.write(new byte[8], other.victimsRing, RawPeer.DATA))
                    .isTrue();
        }
    }

    /** Each row is a place in the greeting, and a byte for it. */
    @ParameterizedTest
    @CsvSource({"0,2", "3,0", "23,1", "20,-1", "39,0", "36,-1"})
    void aSenselessGreetingIsRejectedAndTheListenerGoesOn(int place, byte value) throws Exception {
        byte[] greeting = RawPeer.greeting(new RemoteBuffer(4096, 8192, 1));
        greeting[place] = value;
        assertThatThrownBy(() -> manager.connect(
                        listener.localAddress(), CmOptions.defaults().withPrivateData(greeting)))
                .isInstanceOf(ConnectionException.class)
                .hasMessageContaining("rejected");
        assertCarries(patient(RdmaChannel.connect(listener.localAddress())), patient(listener.accept(PATIENCE)), 10);
    }

    @Test
    void aServerThatIsNoStreamIsNamedAsSuch() throws Exception {
        Listener other = manager.listen(Hosts.at(Hosts.ROCE, 0));
        inBackground(() -> other.accept(PATIENCE));
        assertThatThrownBy(() -> RdmaChannel.connect(other.localAddress()))
                .isInstanceOf(SocketException.class)
                .hasMessageContaining("does not speak version 1 of rsockets");
    }
}
