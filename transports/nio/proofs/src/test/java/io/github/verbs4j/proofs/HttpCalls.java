package io.github.verbs4j.proofs;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;

/** A client of the HTTP servers, which needs only the JDK. It saves each answer in a file. */
final class HttpCalls implements AutoCloseable {
    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final URI server;

    HttpCalls(int port) {
        server = URI.create("http://127.0.0.1:" + port + "/");
    }

    /** Downloads a file, and then has another echoed. Arguments: PORT NAME COPY FILE ANSWER */
    static void main(String[] arguments) throws Exception {
        try (HttpCalls calls = new HttpCalls(Integer.parseInt(arguments[0]))) {
            calls.download(arguments[1], Path.of(arguments[2]));
            calls.echo(Path.of(arguments[3]), Path.of(arguments[4]));
        }
    }

    void download(String name, Path copy) throws IOException, InterruptedException {
        send(HttpRequest.newBuilder(server.resolve(name)), copy);
    }

    void echo(Path file, Path answer) throws IOException, InterruptedException {
        send(HttpRequest.newBuilder(server.resolve("echo")).POST(BodyPublishers.ofFile(file)), answer);
    }

    private void send(HttpRequest.Builder request, Path answer) throws IOException, InterruptedException {
        int status = client.send(request.build(), BodyHandlers.ofFile(answer)).statusCode();
        if (status != 200) {
            throw new IOException("The server answered with status " + status);
        }
    }

    @Override
    public void close() {
        client.shutdownNow();
    }
}
