/** Raw access to libibverbs and librdmacm. It checks nothing, so only the facade may see it. */
module io.github.verbs4j.bindings {
    requires static org.jspecify;

    exports io.github.verbs4j.bindings to
            io.github.verbs4j;
    exports io.github.verbs4j.bindings.generated to
            io.github.verbs4j;
}
