/** Tests on an RDMA device, with JUnit Jupiter. Start at {@link io.github.verbs4j.junit.WithRdma}. */
module io.github.verbs4j.junit {
    requires transitive io.github.verbs4j;
    requires transitive org.junit.jupiter.api;
    requires static io.github.verbs4j.blocks;
    requires static io.github.verbs4j.stream;
    requires static org.jspecify;

    exports io.github.verbs4j.junit;

    opens io.github.verbs4j.junit to
            org.junit.platform.commons;
}
