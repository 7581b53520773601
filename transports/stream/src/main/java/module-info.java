/** Reliable byte streams over RDMA. Start at {@link io.github.verbs4j.stream.RdmaChannel}. */
module io.github.verbs4j.stream {
    requires transitive io.github.verbs4j;
    requires static org.jspecify;

    exports io.github.verbs4j.stream;
    exports io.github.verbs4j.stream.internal to
            io.github.verbs4j.netty;
    exports io.github.verbs4j.stream.internal.pairing to
            io.github.verbs4j.netty;
    exports io.github.verbs4j.stream.management;
}
