package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;

@Tag("agent")
class NioSuiteUnderAgentTest {
    @TestFactory
    @Timeout(900)
    Stream<DynamicTest> socketTests() throws Exception {
        long before = Agent.count("BytesReceived");
        Stream<DynamicTest> outcomes =
                new NettySuite(SuiteTransport.Kind.NIO, NettySuite.leftOutOnTcpToo()).runAllIfThorough();
        assertThat(Agent.count("BytesReceived") - before).isGreaterThan(10 << 20);
        return outcomes;
    }
}
