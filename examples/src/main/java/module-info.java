/** The examples, as a module so that they can use only what is exported. */
module io.github.verbs4j.examples {
    requires io.github.verbs4j.blocks;
    requires io.github.verbs4j.rss;
    requires io.github.verbs4j.stream;
    requires static org.jspecify;
}
