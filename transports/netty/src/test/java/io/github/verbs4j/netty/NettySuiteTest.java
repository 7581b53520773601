package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.StreamStatistics;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;

@OnRig(Rig.MODEL)
@Tag("soak")
@Tag("one-path")
@Timeout(900)
class NettySuiteTest extends DeviceFixture {
    @TestFactory
    Stream<DynamicTest> socketTests() throws Exception {
        Stream<DynamicTest> outcomes =
                new NettySuite(SuiteTransport.Kind.RDMA, NettySuite.listedInTheManual("")).runAll();
        eventually("every stream is freed", Lease::closeIfIdle);
        return outcomes;
    }

    @TestFactory
    Stream<DynamicTest> socketTestsOnTheChannelsThatFallBack() throws Exception {
        long before = StreamStatistics.snapshot().bytesReceived();
        Set<String> leftOut = NettySuite.leftOutOnTcpToo();
        // docs/netty.md gives the reasons.
        leftOut.add("SocketChannelEOFTest.readAllPendingOnEOFBeforeConnectComplete");
        leftOut.add("SocketHalfClosedTest.testAllDataReadEventTriggeredAfterHalfClosure");
        Stream<DynamicTest> outcomes = new NettySuite(SuiteTransport.Kind.RDMA_OR_TCP, leftOut).runAllIfThorough();
        assertThat(StreamStatistics.snapshot().bytesReceived() - before).isGreaterThan(10 << 20);
        eventually("every stream is freed", Lease::closeIfIdle);
        return outcomes;
    }
}
