package io.github.verbs4j.agent;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.URI;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** The agent on the kernel's own drivers, with several interfaces and a firewall. One JVM does it all, to save time. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class NetworkTest {
    private static final String NO_RDMA = "203.0.113.1";
    private static final int BYTES = 300_000;

    /** The guest has no netfilter. Rules of routing that come before the local table's do the same. */
    private static final String SET_UP = """
            ip link add plain0 up type dummy
            ip address add 203.0.113.1/24 dev plain0
            ip rule add pref 10 ipproto tcp dport 7004 prohibit
            ip rule add pref 11 ipproto udp sport 63467 prohibit
            ip rule add pref 100 lookup local
            ip rule del pref 0
            """;

    private static final String CLEAN_UP = """
            ip rule add pref 0 lookup local
            for rule in 10 11 100; do ip rule del pref $rule; done
            ip link del plain0
            """;

    static final class Exchanges {
        static void main() throws IOException {
            fetch("soft-RoCE", Hosts.ROCE, Hosts.ROCE, 7000);
            fetch("soft-iWARP", "0.0.0.0", Hosts.IWARP, 7001);
            fetch("an interface with no RDMA", NO_RDMA, NO_RDMA, 7002);
            fetch("a firewall that lets only the TCP port through", Hosts.ROCE, Hosts.ROCE, 7003);
            fetch("a firewall that keeps the TCP port shut", Hosts.ROCE, Hosts.ROCE, 7004);
            fetch("a server on loopback", "127.0.0.1", Hosts.ROCE, 7005);
        }

        private static void fetch(String name, String bound, String host, int port) throws IOException {
            byte[] body = new byte[BYTES];
            Arrays.fill(body, (byte) port);
            HttpServer server = HttpServer.create(new InetSocketAddress(bound, port), 0, "/", exchange -> {
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
                exchange.close();
            });
            server.start();
            HttpURLConnection client = (HttpURLConnection)
                    URI.create("http://" + host + ":" + port).toURL().openConnection();
            try (InputStream answer = client.getInputStream()) {
                System.out.println(name + ": " + (Arrays.equals(answer.readAllBytes(), body) ? "right" : "wrong"));
            } catch (SocketException keptOut) {
                System.out.println(name + ": kept out");
            } finally {
                client.disconnect();
                server.stop(0);
            }
        }
    }

    @Test
    void httpGoesByRdmaWhereTcpCouldGoAndNowhereElse() throws Exception {
        Program.shell(SET_UP);
        try {
            String output = Child.run(Exchanges.class, Agent.flag("wait=60s,report"));
            assertThat(output.lines().filter(line -> !line.startsWith("verbs4j: ")))
                    .containsExactly(
                            "soft-RoCE: right",
                            "soft-iWARP: right",
                            "an interface with no RDMA: right",
                            "a firewall that lets only the TCP port through: right",
                            "a firewall that keeps the TCP port shut: kept out",
                            "a server on loopback: kept out");
            assertThat(output).contains("verbs4j: 8 connections by RDMA", "; 0 by TCP");
            assertThat(Long.parseLong(output.replaceAll("(?s).* received (\\d+);.*", "$1")))
                    .isGreaterThan(4L * BYTES);
        } finally {
            Program.shell(CLEAN_UP);
        }
    }
}
