/** Receive-side scaling. Start at {@link io.github.verbs4j.rss.RssGroup}. */
module io.github.verbs4j.rss {
    requires transitive io.github.verbs4j;
    requires static org.jspecify;

    exports io.github.verbs4j.rss;
    exports io.github.verbs4j.rss.frame;
    exports io.github.verbs4j.rss.hash;
}
