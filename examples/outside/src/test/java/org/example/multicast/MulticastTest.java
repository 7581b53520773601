package org.example.multicast;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.junit.WithRdma;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@WithRdma
@Timeout(60)
class MulticastTest {
    private static final InetAddress NEWS = InetAddress.ofLiteral("239.1.2.3");
    private static final InetAddress SPORT = InetAddress.ofLiteral("239.1.2.4");

    private record Arrival(int queue, String text) {}

    private final Context context;
    private final ProtectionDomain domain;

    private final BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();

    MulticastTest(ProtectionDomain domain) {
        this.domain = domain;
        context = domain.context();
    }

    @Test
    void spreadsSendersOverQueuesAndKeepsEachInOrder() throws Exception {
        Set<Integer> queues = new HashSet<>();
        List<MulticastSender> senders = new ArrayList<>();
        try (MulticastReceiver receiver = receiver(4)) {
            receiver.join(NEWS);
            for (int flow = 0; flow < 8; flow++) {
                List<String> texts = List.of("first of " + flow, "", "last of " + flow + ".".repeat(900));
                // All stay open to the end, so that no two have the same queue pair number.
                MulticastSender sender = new MulticastSender(context, NEWS);
                senders.add(sender);
                for (String text : texts) {
                    sender.send(text.getBytes(UTF_8));
                }
                List<Arrival> got = List.of(arrivals.take(), arrivals.take(), arrivals.take());
                int queue = got.getFirst().queue();
                assertEquals(
                        texts.stream().map(text -> new Arrival(queue, text)).toList(), got);
                queues.add(queue);
            }
        } finally {
            senders.forEach(MulticastSender::close);
        }
        assertTrue(queues.size() > 1, "All went to " + queues);
    }

    @Test
    void joinsAndLeavesWhileRunning() throws Exception {
        // With one queue, a datagram that should be missed would arrive before the one that follows it.
        try (MulticastReceiver receiver = receiver(1);
                MulticastSender news = new MulticastSender(context, NEWS);
                MulticastSender sport = new MulticastSender(context, SPORT)) {
            receiver.join(NEWS);
            sport.send("before joining".getBytes(UTF_8));
            assertArrivesNext(news, "one");

            receiver.join(SPORT);
            assertArrivesNext(sport, "two");

            receiver.leave(SPORT);
            sport.send("after leaving".getBytes(UTF_8));
            assertArrivesNext(news, "three");

            receiver.join(SPORT);
            news.send("malformed".getBytes(UTF_8));
            assertArrivesNext(sport, "four");
        }
    }

    private MulticastReceiver receiver(int queues) {
        return new MulticastReceiver(domain, queues, (queue, payload) -> {
            String text = new String(payload.toArray(JAVA_BYTE), UTF_8);
            if (text.equals("malformed")) {
                throw new IllegalArgumentException(text);
            }
            arrivals.add(new Arrival(queue, text));
        });
    }

    private void assertArrivesNext(MulticastSender sender, String text) throws Exception {
        sender.send(text.getBytes(UTF_8));
        assertEquals(text, arrivals.take().text());
    }
}
