package io.github.verbs4j.proofs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("thorough")
class TomcatTest extends WebServerFixture {
    @Test
    void servesOneClientByRdmaAndAnotherByTcpWithSendfile() throws Exception {
        assertThat(serveBothKindsOfClient(Software.TOMCAT, "TomcatServer").lines())
                .filteredOn("Left to sendfile: /large"::equals)
                .hasSize(2);
    }
}
