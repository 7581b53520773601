/** A project of someone else's, which sees only the published packages. */
module org.example.outside {
    requires io.github.verbs4j;
    requires io.github.verbs4j.rss;
    requires static org.jspecify;
}
