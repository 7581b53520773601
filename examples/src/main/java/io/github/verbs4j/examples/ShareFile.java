package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.cm.ConnectionManager;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * Serves a file to 20 clients at once. Its arguments are a device, an IP address of that device, the file, and perhaps
 * an offset in it.
 */
public final class ShareFile {
    private static final int CLIENTS = 20;

    private ShareFile() {}

    public static void main(String[] arguments) throws Exception {
        Path path = Path.of(arguments[2]);
        long offset = arguments.length > 3 ? Long.parseLong(arguments[3]) : 0;
        try (Context context = Verbs.open(arguments[0]);
                MemoryRegion file = context.createProtectionDomain()
                        .map(path, offset, Files.size(path) - offset, Access.REMOTE_READ);
                FileServer server = new FileServer(file, new InetSocketAddress(arguments[1], 0));
                ConnectionManager clients = ConnectionManager.open();
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Callable<String> client = () -> FileClient.fetch(clients, server.address());
            for (Future<String> digest : threads.invokeAll(Collections.nCopies(CLIENTS, client))) {
                System.out.println("Read and checked " + digest.get());
            }
        }
    }
}
