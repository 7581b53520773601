package io.github.verbs4j.proofs;

import org.junit.jupiter.api.Test;

class JettyTest extends WebServerFixture {
    @Test
    void servesOneClientByRdmaAndAnotherByTcp() throws Exception {
        serveBothKindsOfClient(Software.JETTY, "JettyServer");
    }
}
