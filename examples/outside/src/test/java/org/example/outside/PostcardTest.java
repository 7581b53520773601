package org.example.outside;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.junit.ConnectedPair;
import io.github.verbs4j.junit.WithRdma;
import org.junit.jupiter.api.Test;

@WithRdma
class PostcardTest {
    @Test
    void textArrives(ConnectedPair pair) throws Exception {
        try (MemoryRegion inbox = pair.domain().allocate(4096, Access.REMOTE_WRITE)) {
            Postcard.write(pair.near(), "Hello, RDMA", inbox.remoteBuffer());
            assertEquals("Hello, RDMA", inbox.segment().getString(0));
        }
    }
}
