import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.LongSerializer;

/**
 * Sends each file to a topic once it exists, in records of up to 64 KiB. A record's key is the number of bytes sent
 * before it. Arguments: PROPERTIES TOPIC FILE...
 */
final class Produce {
    private final Producer<Long, byte[]> producer;
    private final String topic;
    private long position;

    private Produce(Producer<Long, byte[]> producer, String topic) {
        this.producer = producer;
        this.topic = topic;
    }

    static void main(String[] arguments) throws Exception {
        Properties properties = new Properties();
        properties.load(Files.newBufferedReader(Path.of(arguments[0])));
        try (var producer = new KafkaProducer<>(properties, new LongSerializer(), new ByteArraySerializer())) {
            Produce produce = new Produce(producer, arguments[1]);
            for (String file : List.of(arguments).subList(2, arguments.length)) {
                while (!Files.exists(Path.of(file))) {
                    Thread.sleep(20);
                }
                produce.send(Path.of(file));
            }
        }
    }

    private void send(Path file) throws Exception {
        List<Future<?>> acknowledgements = new ArrayList<>();
        try (InputStream input = Files.newInputStream(file)) {
            for (int i = 0; input.available() > 0; i++) {
                byte[] value = input.readNBytes(1 << (i % 17));
                acknowledgements.add(producer.send(new ProducerRecord<>(topic, position, value)));
                position += value.length;
                // A new partition may refuse one batch and take the next, after which the first is out of order.
                acknowledgements.getFirst().get();
            }
        }
        for (Future<?> acknowledgement : acknowledgements) {
            acknowledgement.get();
        }
        System.out.println("Acknowledged: " + position + " bytes");
    }
}
