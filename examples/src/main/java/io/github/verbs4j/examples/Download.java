package io.github.verbs4j.examples;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;

/** Saves a URL as a file. It uses the JDK alone, so it is on RDMA only under the agent. */
public final class Download {
    private Download() {}

    /** The arguments are the URL and the file. */
    public static void main(String[] arguments) throws IOException {
        try (InputStream body = URI.create(arguments[0]).toURL().openStream()) {
            System.out.println("Saved " + Files.copy(body, Path.of(arguments[1])) + " bytes");
        }
    }
}
