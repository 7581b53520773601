import io.github.verbs4j.stream.StreamStatistics;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;

/** Posts a file to its own echo server, saves the answer, and goes on serving. Arguments: PORT FILE ANSWER DNS-PORT */
final class ReactorEcho {
    private ReactorEcho() {}

    static void main(String[] arguments) throws Exception {
        int port = Integer.parseInt(arguments[0]);
        byte[] body = Files.readAllBytes(Path.of(arguments[1]));
        ReactorOverRdma resources = new ReactorOverRdma();
        HttpServer server = HttpServer.create().runOn(resources);
        HttpClient client = HttpClient.create().runOn(resources);
        DisposableServer listener = server.host("127.0.0.1")
                .port(port)
                .handle((request, response) ->
                        response.sendByteArray(request.receive().aggregate().asByteArray()))
                .bindNow();
        var nameServer = new SingletonDnsServerAddressStreamProvider(
                new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[3])));
        byte[] answer = client.resolver(resolver -> resolver.dnsAddressResolverGroupProvider(
                        builder -> new DnsAddressResolverGroup(builder.nameServerProvider(nameServer))))
                .post()
                .uri("http://echo.test:" + port + "/echo")
                .send((request, outbound) -> outbound.sendByteArray(Mono.just(body)))
                .responseSingle((response, content) -> content.asByteArray())
                .block();
        Files.write(Path.of(arguments[2]), answer);
        var rdma = StreamStatistics.snapshot();
        System.out.println("RDMA sent " + rdma.bytesSent() + " and received " + rdma.bytesReceived() + " bytes");
        listener.onDispose().block();
    }
}
