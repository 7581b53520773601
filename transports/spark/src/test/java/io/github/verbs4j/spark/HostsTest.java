package io.github.verbs4j.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** RDDs on clusters of every kind. The jobs check their own records. */
@Tag("thorough")
class HostsTest extends SparkFixture {
    private static final String AUTHENTICATE = "spark.authenticate=true";
    private static final String SECRET = "spark.authenticate.secret=for-a-test";

    @Test
    void emptyPartitionsAndOneOverTwoGibibytesArrive() throws Exception {
        Facts facts = run(SparkHome.NEWEST, TWO_EXECUTORS, "HugePartition", "spark.shuffle.compress=false");
        assertThat(facts.number("byRdma")).isGreaterThan(2L << 30);
        assertThat(facts.number("remoteBlocks")).isOne();
        assertThat(facts.shareByRdma()).isEqualTo(1);
    }

    @Test
    void aDeviceThatCannotPagePinsNoMoreThanTheBudgetOfAShuffleFourTimesAsLarge() throws Exception {
        Facts facts = run(
                SparkHome.OLDEST,
                TWO_EXECUTORS,
                "RddSort no-paging",
                "spark.shuffle.rdma.pinnedMemory=8m",
                "spark.reducer.maxSizeInFlight=1m");
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
        // The connections take the rest.
        assertThat(facts.number("mostPinned")).isBetween(1L << 20, (8L << 20) + (64 << 10));
        assertThat(facts.number("mappedAfter")).isZero();
    }

    @Test
    void aDeviceThatCannotPageSharesTheWorkWithTcpUnderALimitOfEightMebibytes() throws Exception {
        Facts facts = run(SparkHome.OLDEST, TWO_EXECUTORS, "RddSort no-paging limit");
        assertThat(facts.shareByRdma()).isGreaterThan(0.2);
    }

    @Test
    void withNoDeviceOfThatNameAllGoesByTcp() throws Exception {
        Facts facts = run(SparkHome.NEWEST, TWO_EXECUTORS, "RddSort", "spark.shuffle.rdma.device=absent_0");
        assertThat(facts.shareByRdma()).isZero();
    }

    @Test
    void aTicketPortThatIsTakenGivesWayToTheNext() throws Exception {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String port = "spark.shuffle.rdma.port=" + taken.getLocalPort();
            assertThat(run(SparkHome.NEWEST, TWO_EXECUTORS, "RddSort", port).shareByRdma())
                    .isGreaterThan(0.95);
        }
    }

    @Test
    void withAuthenticationAStrangerGetsNoTicket() throws Exception {
        Facts facts = run(SparkHome.OLDEST, TWO_EXECUTORS, "RddSort stranger", AUTHENTICATE, SECRET);
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
        assertThat(facts.values()).containsEntry("strangerIsAnswered", "false");
        assertThat(facts.values()).containsEntry("memberIsAnswered", "true");
    }

    @ParameterizedTest
    @ValueSource(strings = {"spark.network.crypto.enabled=true", "spark.authenticate.enableSaslEncryption=true"})
    void withEncryptionNothingGoesByRdma(String encryption) throws Exception {
        Facts facts = run(SparkHome.NEWEST, TWO_EXECUTORS, "RddSort", AUTHENTICATE, SECRET, encryption);
        assertThat(facts.shareByRdma()).isZero();
        assertThat(facts.number("mostPinned")).isZero();
    }

    @Test
    void anExternalShuffleServiceServesTheBlocksOfAnExecutorThatHasGone() throws Exception {
        Facts facts = run(SparkHome.OLDEST, THREE_EXECUTORS, "Departure service");
        assertThat(facts.shareByRdma()).isBetween(0.05, 0.95);
        assertThat(facts.number("fetchFailures")).isZero();
    }

    @Test
    void theBlocksOfADecommissionedExecutorAreReadWhereTheyHaveMovedTo() throws Exception {
        Facts facts = run(SparkHome.NEWEST, THREE_EXECUTORS, "Departure decommission");
        assertThat(facts.shareByRdma()).isGreaterThan(0.95);
        assertThat(facts.number("fetchFailures")).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "spark.shuffle.rdma.pinnedMemory=512, A number with no unit is of bytes",
        "spark.shuffle.rdma.pinnedMemory=lots, spark.shuffle.rdma.pinnedMemory",
        "spark.shuffle.rdma.port=80, must be 0",
        "spark.shuffle.rdma.pinedMemory=1g, There is no setting spark.shuffle.rdma.pinedMemory"
    })
    void aWrongSettingStopsTheDriver(String setting, String message) {
        assertThatThrownBy(() -> run(SparkHome.OLDEST, "local[1]", "RddSort", setting))
                .hasMessageContaining(message);
    }
}
