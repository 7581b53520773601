package io.github.verbs4j.flow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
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
    void protocolsCannotBeMixedInEitherOrder() {
        FlowRule web = FlowRule.all().withDestinationPort(Protocol.TCP, 80);
        assertThatIllegalArgumentException().isThrownBy(() -> web.withProtocol(Protocol.UDP));
        assertThatIllegalArgumentException().isThrownBy(() -> web.withSourcePort(Protocol.UDP, 53));
    }
}
