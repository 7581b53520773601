package io.github.verbs4j.direct;

import java.util.List;
import java.util.stream.Stream;

/** Requests that are added as prepared ones, and then others whose post submits those. Either list may be empty. */
record Post(List<Request> added, List<Request> rest) {
    static Post plain(List<Request> requests) {
        return new Post(List.of(), requests);
    }

    static Post prepared(List<Request> requests) {
        return new Post(requests, List.of());
    }

    List<Request> all() {
        return Stream.concat(added.stream(), rest.stream()).toList();
    }
}
