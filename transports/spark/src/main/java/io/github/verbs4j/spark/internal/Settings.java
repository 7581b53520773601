package io.github.verbs4j.spark.internal;

import java.util.List;
import org.apache.spark.SparkConf;
import scala.Tuple2;

/**
 * The settings under {@code spark.shuffle.rdma}.
 *
 * @param pinnedBytes the most that an executor pins for blocks: half for those it reads, and half for those it serves
 * @param device the name of the device to use, or empty for any
 * @param port the TCP port on which an executor gives out tickets, or 0 for any
 */
public record Settings(long pinnedBytes, String device, int port) {
    private static final String PREFIX = "spark.shuffle.rdma.";
    private static final String PINNED = PREFIX + "pinnedMemory";
    private static final String DEVICE = PREFIX + "device";
    private static final String PORT = PREFIX + "port";
    private static final List<String> KEYS = List.of(PINNED, DEVICE, PORT);
    private static final long LEAST_PINNED = 1 << 20;

    public static Settings of(SparkConf conf) {
        for (Tuple2<String, String> setting : conf.getAllWithPrefix(PREFIX)) {
            if (!KEYS.contains(PREFIX + setting._1())) {
                throw new IllegalArgumentException(
                        "There is no setting " + PREFIX + setting._1() + ". There are " + KEYS);
            }
        }
        long pinned = conf.getSizeAsBytes(PINNED, "256m");
        if (pinned < LEAST_PINNED) {
            throw new IllegalArgumentException(
                    PINNED + " must be at least 1m, not " + conf.get(PINNED) + ". A number with no unit is of bytes.");
        }
        String port = conf.get(PORT, "0").strip();
        int number = port.matches("[0-9]{1,5}") ? Integer.parseInt(port) : -1;
        if (number != 0 && (number < 1024 || number > 0xffff)) {
            throw new IllegalArgumentException(PORT + " must be 0, or from 1024 to 65535, not " + port);
        }
        return new Settings(pinned, conf.get(DEVICE, "").strip(), number);
    }
}
