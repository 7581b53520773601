package io.github.verbs4j.blocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class TicketTest {
    private static final Ticket SAMPLE = new Ticket(new TicketFields(
            0x0102030405060708L,
            new Stamp(-2, new RemoteBuffer(0x7f00_0000_1000L, 8, 0x1234)),
            new RemoteBuffer(0x7f00_0000_2000L, 5L << 30, 0xabcd),
            true));

    @Test
    void theStoredSampleIsReadWholeAndWrittenTheSame() throws IOException {
        String hex = Files.readString(Rig.root().resolve("docs/samples/ticket-v1.hex"))
                .strip();
        assertThat(Ticket.fromBytes(HexFormat.of().parseHex(hex))).isEqualTo(SAMPLE);
        assertThat(SAMPLE.toBytes()).asHexString().isEqualToIgnoringCase(hex);
    }

    @Test
    void everyCutAndEveryFlippedBitIsRefused() {
        byte[] whole = SAMPLE.toBytes();
        for (int length = 1; length < whole.length; length++) {
            byte[] cut = Arrays.copyOf(whole, length);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Ticket.fromBytes(cut))
                    .withMessageContaining("cut");
        }
        for (int bit = 0; bit < 8 * whole.length; bit++) {
            byte[] altered = whole.clone();
            altered[bit / 8] ^= (byte) (1 << (bit % 8));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Ticket.fromBytes(altered))
                    .withMessageContaining(bit < 8 ? "not a ticket" : bit < 16 ? "version" : "altered");
        }
    }

    @Test
    void ticketsAreReadOutOfALongerMessage() {
        Ticket part = SAMPLE.slice(1, 2);
        ByteBuffer message = ByteBuffer.allocate(2 * Ticket.BYTES + 3)
                .put(SAMPLE.toBytes())
                .put(part.toBytes())
                .rewind();
        assertThat(List.of(Ticket.readFrom(message), Ticket.readFrom(message))).containsExactly(SAMPLE, part);
        assertThatIllegalArgumentException().isThrownBy(() -> Ticket.readFrom(message));
        assertThat(message.remaining()).isEqualTo(3);
    }
}
