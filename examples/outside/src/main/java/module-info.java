/** A project of someone else's, which sees only the published packages. */
module org.example.outside {
    requires io.github.verbs4j;
    requires io.github.verbs4j.blocks;
    requires io.github.verbs4j.rss;
    requires io.github.verbs4j.netty;
    requires io.github.verbs4j.stream;
    requires io.grpc;
    requires io.grpc.netty;
    requires io.grpc.stub;
    requires micrometer.core;
    requires static org.jspecify;
}
