/** One-sided transfer of blocks and files. Start at {@link io.github.verbs4j.blocks.BlockServer}. */
module io.github.verbs4j.blocks {
    requires transitive io.github.verbs4j;
    requires org.slf4j;
    requires static org.jspecify;

    exports io.github.verbs4j.blocks;
    exports io.github.verbs4j.blocks.management;
}
