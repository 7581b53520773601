package io.github.verbs4j.spark.internal;

import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.TransportContext;
import org.apache.spark.network.client.TransportClient;
import org.apache.spark.network.client.TransportClientBootstrap;
import org.apache.spark.network.client.TransportClientFactory;
import org.apache.spark.network.crypto.AuthClientBootstrap;
import org.apache.spark.network.crypto.AuthServerBootstrap;
import org.apache.spark.network.server.RpcHandler;
import org.apache.spark.network.server.TransportServer;
import org.apache.spark.network.server.TransportServerBootstrap;
import org.apache.spark.network.util.MapConfigProvider;
import org.apache.spark.network.util.TransportConf;
import org.apache.spark.util.Utils;
import scala.Tuple2;

/**
 * Carries requests for tickets between executors, over TCP. It is Spark's own transport, so under
 * {@code spark.authenticate} it lets in only those who know the application's secret.
 */
final class TicketTransport implements AutoCloseable {
    /** How long a peer has to accept a connection, or to answer, before its blocks go Spark's way. */
    static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final String MODULE = "verbs4j";

    final TransportConf conf;

    private final TransportContext context;
    private final TransportServer server;
    private final TransportClientFactory clients;

    TicketTransport(SparkEnv env, String host, int port, RpcHandler service) {
        conf = transportConf(env.conf());
        SecurityManager security = env.securityManager();
        List<TransportServerBootstrap> serverSide = List.of();
        List<TransportClientBootstrap> clientSide = List.of();
        if (security.isAuthenticationEnabled()) {
            serverSide = List.of(new AuthServerBootstrap(conf, security));
            clientSide = List.of(new AuthClientBootstrap(conf, env.conf().getAppId(), security));
        }
        try (Undo undo = new Undo()) {
            context = undo.acquire(() -> new TransportContext(conf, service, true), TransportContext::close);
            server = listen(host, port, serverSide, env.conf());
            undo.add(server::close);
            clients = undo.keep(context.createClientFactory(clientSide));
        }
    }

    private static TransportConf transportConf(SparkConf spark) {
        String prefix = "spark." + MODULE + ".io.";
        Map<String, String> settings = new HashMap<>(Map.of(
                prefix + "serverThreads", "4",
                prefix + "clientThreads", "1",
                prefix + "connectionCreationTimeout", PATIENCE.toSeconds() + "s"));
        for (Tuple2<String, String> setting : spark.getAll()) {
            settings.put(setting._1(), setting._2());
        }
        return new TransportConf(MODULE, new MapConfigProvider(settings));
    }

    /** As for Spark's own ports, it tries the next ones if that is taken. */
    private TransportServer listen(String host, int first, List<TransportServerBootstrap> bootstraps, SparkConf spark) {
        return Utils.<TransportServer>startServiceOnPort(
                        first,
                        port -> {
                            TransportServer started = context.createServer(host, (Integer) port, bootstraps);
                            return new Tuple2<TransportServer, Object>(started, started.getPort());
                        },
                        spark,
                        "verbs4j tickets")
                ._1();
    }

    int port() {
        return server.getPort();
    }

    /** Connections are kept, and shared. */
    TransportClient connect(String host, int port) throws IOException, InterruptedException {
        return clients.createClient(host, port, true);
    }

    @Override
    public void close() {
        try (TransportContext _ = context;
                TransportServer _ = server) {
            clients.close();
        }
    }
}
