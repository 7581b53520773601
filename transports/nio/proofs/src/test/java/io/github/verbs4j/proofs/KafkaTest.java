package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A producer with the agent writes the topic "rdma", and one without writes "tcp". A consumer of each kind reads both.
 * All four keep running while the broker restarts between two rounds of records.
 */
@Tag("thorough")
class KafkaTest extends ProgramFixture {
    /** For each producer in each round. */
    private static final int BYTES = 8 * MIB;

    private static final String BROKER = "broker.properties";
    private static final String CLIENT = "client.properties";

    @ParameterizedTest
    @ValueSource(strings = {"PLAINTEXT", "SSL"})
    void everyRecordReachesBothKindsOfClientAcrossARestart(String protocol) throws Exception {
        configure(protocol);
        Program broker = startBroker();
        Program producer = start(AGENT, Software.KAFKA, "Produce", CLIENT, "rdma", "rdma-1", "rdma-2");
        Program plainProducer = start(PLAIN, Software.KAFKA, "Produce", CLIENT, "tcp", "tcp-1", "tcp-2");
        Program consumer = startConsumer(AGENT, "consumer");
        Program plainConsumer = startConsumer(PLAIN, "plain-consumer");

        Path firstByRdma = randomFile("rdma-1", BYTES);
        Path firstByTcp = randomFile("tcp-1", BYTES);
        producer.awaitOutput("Acknowledged: " + BYTES + " bytes");
        plainProducer.awaitOutput("Acknowledged: " + BYTES + " bytes");
        consumer.awaitOutput("Consumed: " + 2 * BYTES + " bytes");
        plainConsumer.awaitOutput("Consumed: " + 2 * BYTES + " bytes");
        Report beforeRestart = Report.ofStopped(broker);

        // The producers get these while the broker is away, and must keep trying.
        Path secondByRdma = randomFile("rdma-2", BYTES);
        Path secondByTcp = randomFile("tcp-2", BYTES);
        broker = startBroker();
        Report ofProducer = Report.ofFinished(producer);
        Report ofConsumer = Report.ofFinished(consumer);
        plainProducer.succeed();
        plainConsumer.succeed();
        Report ofLateConsumer = Report.ofFinished(startConsumer(AGENT, "late-consumer"));
        Report afterRestart = Report.ofStopped(broker);

        for (String name : List.of("consumer", "plain-consumer", "late-consumer")) {
            assertHolds(name + "/rdma", firstByRdma, secondByRdma);
            assertHolds(name + "/tcp", firstByTcp, secondByTcp);
        }
        assertThat(ofProducer.sent()).isGreaterThan(2 * BYTES);
        assertThat(ofConsumer.received()).isGreaterThan(4 * BYTES);
        assertThat(ofLateConsumer.received()).isGreaterThan(4 * BYTES);
        assertThat(beforeRestart.sent()).isGreaterThan(2 * BYTES);
        assertThat(afterRestart.sent()).isGreaterThan(6 * BYTES);
        assertThat(List.of(beforeRestart, afterRestart)).allSatisfy(report -> {
            assertThat(report.received()).isGreaterThan(BYTES);
            assertThat(report.tcpConnections()).isGreaterThanOrEqualTo(2);
        });
    }

    private Program startBroker() throws Exception {
        Program broker = start(AGENT, Software.KAFKA, "kafka.Kafka", BROKER);
        broker.awaitOutput("Kafka Server started");
        return broker;
    }

    private Program startConsumer(List<String> options, String name) throws Exception {
        return start(options, Software.KAFKA, "Consume", CLIENT, name, 4 * BYTES, "rdma", "tcp");
    }

    private void configure(String protocol) throws Exception {
        int port = freePort();
        String tls = protocol.equals("SSL") ? makeCertificate() : "";
        Files.writeString(folder.resolve(BROKER), tls + """
                process.roles=broker,controller
                node.id=1
                log.dirs=logs
                listeners=%1$s://127.0.0.1:%2$d,CONTROLLER://127.0.0.1:%3$d
                advertised.listeners=%1$s://127.0.0.1:%2$d,CONTROLLER://127.0.0.1:%3$d
                listener.security.protocol.map=%1$s:%1$s,CONTROLLER:%1$s
                inter.broker.listener.name=%1$s
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@127.0.0.1:%3$d
                log.cleaner.dedupe.buffer.size=2097152
                """.formatted(protocol, port, freePort()));
        Files.writeString(folder.resolve(CLIENT), tls + """
                bootstrap.servers=127.0.0.1:%d
                security.protocol=%s
                enable.metrics.push=false
                auto.offset.reset=earliest
                max.block.ms=600000
                delivery.timeout.ms=600000
                """.formatted(port, protocol));
        List<String> format = List.of("format", "--config", BROKER, "--cluster-id", "dmVyYnM0ai1wcm9vZnMtMQ");
        start(PLAIN, Software.KAFKA, "kafka.tools.StorageTool", format.toArray())
                .succeed();
    }

    /** Returns the settings with which to present it, and to trust it. */
    private String makeCertificate() throws Exception {
        List<String> keytool = new ArrayList<>(List.of(jdkTool("keytool"), "-genkeypair", "-keyalg", "EC"));
        keytool.addAll(List.of("-dname", "CN=broker", "-ext", "SAN=ip:127.0.0.1"));
        keytool.addAll(List.of("-keystore", "keys.p12", "-storepass", "for-a-test"));
        Program.run(new ProcessBuilder(keytool).directory(folder.toFile()));
        return """
                ssl.keystore.location=keys.p12
                ssl.keystore.password=for-a-test
                ssl.truststore.location=keys.p12
                ssl.truststore.password=for-a-test
                """;
    }
}
