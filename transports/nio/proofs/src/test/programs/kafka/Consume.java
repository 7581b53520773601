import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.LongDeserializer;

/**
 * Saves the values of each topic from its start, in a file of its name, until it has so many bytes in all. It fails on
 * a key that is not the number of bytes before its record. Arguments: PROPERTIES FOLDER BYTES TOPIC...
 */
final class Consume {
    private Consume() {}

    static void main(String[] arguments) throws Exception {
        Properties properties = new Properties();
        properties.load(Files.newBufferedReader(Path.of(arguments[0])));
        Path folder = Files.createDirectories(Path.of(arguments[1]));
        Map<String, Long> positions = new HashMap<>();
        try (var consumer = new KafkaConsumer<>(properties, new LongDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(arguments).subList(3, arguments.length).stream()
                    .map(topic -> new TopicPartition(topic, 0))
                    .toList());
            for (long total = 0; total < Long.parseLong(arguments[2]); ) {
                for (ConsumerRecord<Long, byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    long position = positions.getOrDefault(record.topic(), 0L);
                    if (record.key() != position) {
                        throw new IllegalStateException("Expected the key " + position + " in " + record);
                    }
                    Files.write(folder.resolve(record.topic()), record.value(), CREATE, APPEND);
                    positions.put(record.topic(), position + record.value().length);
                    total += record.value().length;
                }
                System.out.println("Consumed: " + total + " bytes");
            }
        }
    }
}
