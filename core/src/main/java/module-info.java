/** RDMA for Java. Start at {@link io.github.verbs4j.Verbs}. */
module io.github.verbs4j {
    requires io.github.verbs4j.bindings;
    requires org.slf4j;
    requires static java.management;
    requires static jdk.jfr;
    requires static org.jspecify;

    exports io.github.verbs4j;
    exports io.github.verbs4j.address;
    exports io.github.verbs4j.cm;
    exports io.github.verbs4j.error;
    exports io.github.verbs4j.event;
    exports io.github.verbs4j.flow;
    exports io.github.verbs4j.internal.support to
            io.github.verbs4j.blocks,
            io.github.verbs4j.junit,
            io.github.verbs4j.rss,
            io.github.verbs4j.stream;
    exports io.github.verbs4j.internal.tracking to
            io.github.verbs4j.junit;
}
