package io.github.verbs4j.stream.internal.pairing;

import static java.net.InetAddress.ofLiteral;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "peers=10.1.0.0/17,fd00::1,ports=9092,2888-2890,wait=1.5s,require",
                "require=true;PORTS=9092;ports=2888-2890;peers=10.1.2.3/17;peers=[FD00::1];wait=1500ms;",
                "\"peers = 10.1.0.0/17, fd00::1, ports = '9092, 2888-2890', wait=1500ms,\u00a0require\"\r\n",
                "peers=10.1.0.0/17,fd00::1,ports=9092,2888 - 2890,wait=1500 ms,require"
            })
    void optionsMeanTheSameHoweverTheyAreTyped(String text) {
        Policy policy = Policy.parse(text);
        assertThat(IntStream.range(0, 1 << 16).filter(policy::choosesPort)).containsExactly(2888, 2889, 2890, 9092);
        assertThat(Stream.of("10.1.127.255", "10.1.128.0", "10.0.0.1", "fd00::1", "fd00::2")
                        .filter(peer -> policy.choosesPeer(ofLiteral(peer))))
                .containsExactly("10.1.127.255", "fd00::1");
        assertThat(policy.answerTime()).isEqualTo(Duration.ofMillis(1500));
        assertThat(policy.requiresRdma()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "requier | no option 'requier'",
                "require=yes | require is true or false, not 'yes'",
                "peers=broker1 | 'broker1' is no IP address",
                "peers=10.1/16 | '10.1/16' is no IP address",
                "peers=10.0.0.0/33 | '10.0.0.0/33' is no IP address",
                "peers= | '' is no IP address",
                "ports=0 | '0' is no port",
                "ports=80,65536 | '65536' is no port",
                "ports=9-8 | '9-8' is no port",
                "wait=250 | '250' is no time",
                "wait=61s | '61s' is no time"
            })
    void aBadOptionIsNamed(String text, String words) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Policy.parse(text))
                .withMessageContaining(words);
    }

    @Test
    void byDefaultNeitherTheInternetNorCloudMetadataIsAsked() throws Exception {
        assertThat(Policy.parse("").asksOnlyNeighbours()).isTrue();
        assertThat(Peers.isNeighbour(ofLiteral("172.31.0.9"))).isTrue();
        assertThat(Peers.isNeighbour(ofLiteral("203.0.113.9"))).isFalse();
        assertThat(Peers.isNeighbour(ofLiteral("169.254.0.9"))).isFalse();
    }
}
