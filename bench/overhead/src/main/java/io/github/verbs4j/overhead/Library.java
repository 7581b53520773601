package io.github.verbs4j.overhead;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A build of verbs4j, as a class path that also holds the benchmarks. */
record Library(String classPath) {
    static Library own() {
        return new Library(System.getProperty("java.class.path"));
    }

    /** An older build has no direct path, no views of frames, and no transports. */
    boolean runs(Case timed) {
        return (!timed.isTransport() || has("io/github/verbs4j/stream/RdmaChannel.class"))
                && (!timed.direct() || has("io/github/verbs4j/DataPath.class"))
                && (!timed.workload().equals("udp-16") || has("io/github/verbs4j/rss/frame/FrameView.class"));
    }

    private boolean has(String resource) {
        URL[] entries =
                Stream.of(classPath.split(File.pathSeparator)).map(Library::url).toArray(URL[]::new);
        try (URLClassLoader loader = new URLClassLoader(entries, null)) {
            return loader.findResource(resource) != null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static URL url(String entry) {
        try {
            return Path.of(entry).toUri().toURL();
        } catch (MalformedURLException e) {
            throw new UncheckedIOException(e);
        }
    }
}
