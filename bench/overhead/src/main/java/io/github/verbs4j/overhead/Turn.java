package io.github.verbs4j.overhead;

import java.util.List;

/**
 * What a program reports of one turn of cycles. Each figure is the mean for a message.
 *
 * @param nanos the time of the timed part
 * @param modelNanos the time between the timed parts, which is the model's
 * @param bytes the garbage
 * @param variant the calls or the transport that the program used, in one word
 */
record Turn(double nanos, double modelNanos, double bytes, String variant) {
    static Turn parse(String line) {
        List<String> fields = List.of(line.split(" ", -1));
        return new Turn(
                Double.parseDouble(fields.get(0)),
                Double.parseDouble(fields.get(1)),
                Double.parseDouble(fields.get(2)),
                fields.get(3));
    }

    String line() {
        return nanos + " " + modelNanos + " " + bytes + " " + variant;
    }
}
