/** RDMA streams as a transport for Netty. Start at {@link io.github.verbs4j.netty.RdmaIoHandler}. */
module io.github.verbs4j.netty {
    requires io.github.verbs4j;
    requires io.github.verbs4j.stream;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;
    requires static org.jspecify;

    exports io.github.verbs4j.netty;
}
