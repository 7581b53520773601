import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;

/** Appends a file to the quorum's nodes, or saves all that one server has of them. Arguments: write|read PORT FILE */
final class Nodes {
    private static final int NODE_BYTES = 100_000;
    private static final int SESSION_MILLIS = 120_000;

    private Nodes() {}

    static void main(String[] arguments) throws Exception {
        CountDownLatch connected = new CountDownLatch(1);
        try (ZooKeeper server = new ZooKeeper("127.0.0.1:" + arguments[1], SESSION_MILLIS, event -> {
            if (event.getState() == KeeperState.SyncConnected) {
                connected.countDown();
            }
        })) {
            connected.await();
            if (arguments[0].equals("write")) {
                write(server, Path.of(arguments[2]));
            } else {
                read(server, Path.of(arguments[2]));
            }
        }
    }

    private static void write(ZooKeeper server, Path file) throws Exception {
        try (InputStream input = Files.newInputStream(file)) {
            while (input.available() > 0) {
                server.create(
                        "/part-", input.readNBytes(NODE_BYTES), Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_SEQUENTIAL);
            }
        }
    }

    private static void read(ZooKeeper server, Path file) throws Exception {
        server.sync("/");
        try (OutputStream output = Files.newOutputStream(file)) {
            for (String name : server.getChildren("/", false).stream().sorted().toList()) {
                if (name.startsWith("part-")) {
                    output.write(server.getData("/" + name, false, null));
                }
            }
        }
    }
}
