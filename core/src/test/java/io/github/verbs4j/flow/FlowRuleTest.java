package io.github.verbs4j.flow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlowRuleTest {
    @ParameterizedTest
    @CsvSource({"10.1.2.3,8,10.0.0.0", "10.255.2.3,9,10.128.0.0", "10.1.2.3,32,10.1.2.3", "2001:db8::7,17,2001::"})
    void subnetIsTheSameWhicheverOfItsAddressesNamesIt(String any, int bits, String first) {
        assertThat(new Subnet(InetAddress.ofLiteral(any), bits).address()).isEqualTo(InetAddress.ofLiteral(first));
    }

    @Test
    void rangeSplitsIntoAlignedBlocksThatCoverItOnce() {
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            int first = i < 2 ? i : random.nextInt(65_536);
            PortRange range = new PortRange(first, i < 2 ? 65_535 - i : random.nextInt(first, 65_536));
            List<FlowRule> parts =
                    FlowRule.all().withSourcePorts(Protocol.TCP, range).split();
            int next = first;
            for (FlowRule part : parts) {
                int size = part.sourcePorts().orElseThrow().last() - next + 1;
                assertThat(List.of(part.sourcePorts().orElseThrow().first(), Integer.bitCount(size), next % size))
                        .containsExactly(next, 1, 0);
                next += size;
            }
            assertThat(next).isEqualTo(range.last() + 1);
            assertThat(parts).hasSizeBetween(1, 30);
        }
        assertThatIllegalArgumentException().isThrownBy(() -> new PortRange(2, 1));
    }

    @Test
    void protocolsCannotBeMixedInEitherOrder() {
        FlowRule web = FlowRule.all().withDestinationPort(Protocol.TCP, 80);
        assertThatIllegalArgumentException().isThrownBy(() -> web.withProtocol(Protocol.UDP));
        assertThatIllegalArgumentException().isThrownBy(() -> web.withSourcePort(Protocol.UDP, 53));
    }
}
