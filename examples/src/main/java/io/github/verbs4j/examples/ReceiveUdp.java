package io.github.verbs4j.examples;

import io.github.verbs4j.rss.UdpReceiver;
import io.github.verbs4j.rss.frame.FrameView;
import java.net.InetAddress;
import java.util.concurrent.CountDownLatch;

/** Prints the UDP datagrams for port 9000 and for a multicast group. Its argument is how many to wait for. */
public final class ReceiveUdp {
    private final CountDownLatch done;

    private ReceiveUdp(int count) {
        done = new CountDownLatch(count);
    }

    public static void main(String[] arguments) throws InterruptedException {
        new ReceiveUdp(Integer.parseInt(arguments[0])).run();
    }

    private void run() throws InterruptedException {
        try (UdpReceiver receiver = UdpReceiver.builder()
                .bind(9000)
                .join(InetAddress.ofLiteral("239.1.1.1"), 9001)
                .queues(4)
                .start(packet -> handle(packet.frame()))) {
            System.out.println("Receiving");
            done.await();
            System.out.println(receiver.group().counters());
        }
    }

    private void handle(FrameView udp) {
        System.out.println(udp.payloadLength() + " bytes to " + udp.destination());
        done.countDown();
    }
}
