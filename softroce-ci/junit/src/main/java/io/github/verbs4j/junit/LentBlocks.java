package io.github.verbs4j.junit;

import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockServer;

/** Lends block servers and clients. It is loaded only for tests that have {@code verbs4j-blocks}. */
final class LentBlocks {
    private LentBlocks() {}

    static Object server(Lease lease) throws InterruptedException {
        return lease.takeBack(BlockServer.builder().domain(lease.domain()).listen(lease.anyPort()));
    }

    /** Every client is of the first server. */
    static Object client(Lease lease) throws Exception {
        BlockServer server = (BlockServer) lease.lend(BlockServer.class, 0, (_, _) -> server(lease));
        return lease.takeBack(BlockClient.builder().domain(lease.domain()).connect(server.localAddress()));
    }
}
