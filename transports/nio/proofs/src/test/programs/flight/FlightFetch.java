import io.github.verbs4j.stream.StreamStatistics;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.NoOpFlightProducer;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Serves a file as a column of longs. It fetches and saves that with the recipe's client, and then with Flight's own.
 * Arguments: PORT FILE COPY PLAIN-COPY
 */
final class FlightFetch {
    private static final int BATCH_ROWS = 32_768;
    private static final BufferAllocator ALLOCATOR = new RootAllocator();

    private FlightFetch() {}

    static void main(String[] arguments) throws Exception {
        Location location = Location.forGrpcInsecure("127.0.0.1", Integer.parseInt(arguments[0]));
        Column column = new Column(ByteBuffer.wrap(Files.readAllBytes(Path.of(arguments[1]))));
        FlightOverRdma flight = new FlightOverRdma();
        flight.server(ALLOCATOR, location, column).build().start();
        fetch(flight.client(ALLOCATOR, location), Path.of(arguments[2]));
        var rdma = StreamStatistics.snapshot();
        fetch(FlightClient.builder(ALLOCATOR, location).build(), Path.of(arguments[3]));
        System.out.println("RDMA sent " + rdma.bytesSent() + " and received " + rdma.bytesReceived() + " bytes");
    }

    private static void fetch(FlightClient client, Path copy) throws Exception {
        try (client;
                FlightStream batches = client.getStream(new Ticket(new byte[0]));
                var output = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(copy)))) {
            while (batches.next()) {
                BigIntVector values = (BigIntVector) batches.getRoot().getVector("values");
                for (int row = 0; row < values.getValueCount(); row++) {
                    output.writeLong(values.get(row));
                }
            }
        }
    }

    private static final class Column extends NoOpFlightProducer {
        private final ByteBuffer bytes;

        Column(ByteBuffer bytes) {
            this.bytes = bytes;
        }

        @Override
        public void getStream(CallContext context, Ticket ticket, ServerStreamListener listener) {
            BigIntVector values = new BigIntVector("values", ALLOCATOR);
            try (VectorSchemaRoot batch = VectorSchemaRoot.of(values)) {
                listener.start(batch);
                for (LongBuffer rest = bytes.asLongBuffer(); rest.hasRemaining(); ) {
                    int rows = Math.min(rest.remaining(), BATCH_ROWS);
                    values.allocateNew(rows);
                    for (int row = 0; row < rows; row++) {
                        values.set(row, rest.get());
                    }
                    batch.setRowCount(rows);
                    listener.putNext();
                }
                listener.completed();
            }
        }
    }
}
