import io.github.verbs4j.stream.StreamStatistics;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import java.nio.file.Files;
import java.nio.file.Path;

/** Posts a file to its own echo server, saves the answer, and goes on serving. Arguments: PORT FILE ANSWER DNS-PORT */
final class VertxEcho {
    private VertxEcho() {}

    static void main(String[] arguments) throws Exception {
        int port = Integer.parseInt(arguments[0]);
        Buffer body = Buffer.buffer(Files.readAllBytes(Path.of(arguments[1])));
        VertxOptions options = new VertxOptions()
                .setAddressResolverOptions(new AddressResolverOptions().addServer("127.0.0.1:" + arguments[3]));
        Vertx vertx =
                Vertx.builder().with(options).withTransport(new VertxOverRdma()).build();
        vertx.createHttpServer()
                .requestHandler(request -> request.body().onSuccess(request.response()::end))
                .listen(port, "127.0.0.1")
                .await();
        HttpClient client = vertx.createHttpClient();
        Buffer answer = client.request(HttpMethod.POST, port, "echo.test", "/echo")
                .compose(request -> request.send(body).compose(HttpClientResponse::body))
                .await();
        client.close().await();
        Files.write(Path.of(arguments[2]), answer.getBytes());
        var rdma = StreamStatistics.snapshot();
        System.out.println("RDMA sent " + rdma.bytesSent() + " and received " + rdma.bytesReceived() + " bytes");
    }
}
