package io.github.verbs4j.spark.jobs;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/** Pairs whose value cannot be compressed, and follows from the key, so that each byte can be checked. */
final class Records {
    private Records() {}

    /**
     * Each of the {@code maps}, whose one element is its index, gives every key that leaves that index as remainder.
     */
    static JavaPairRDD<Integer, byte[]> of(JavaRDD<Integer> maps, int count, int bytes) {
        int step = maps.getNumPartitions();
        return maps.flatMapToPair(first -> new Iterator<>() {
            private int key = first;

            @Override
            public boolean hasNext() {
                return key < count;
            }

            @Override
            public Tuple2<Integer, byte[]> next() {
                key += step;
                return new Tuple2<>(key - step, valueOf(key - step, bytes));
            }
        });
    }

    private static byte[] valueOf(int key, int bytes) {
        byte[] value = new byte[bytes];
        new Random(key).nextBytes(value);
        return value;
    }

    /** Returns the keys in their order, and throws at a wrong value. */
    static JavaRDD<Integer> checkedKeys(JavaPairRDD<Integer, byte[]> records, int bytes) {
        return records.map(record -> {
            if (!Arrays.equals(record._2(), valueOf(record._1(), bytes))) {
                throw new IllegalStateException("The value of " + record._1() + " is wrong");
            }
            return record._1();
        });
    }

    static void requireAllInOrder(List<Integer> keys, int count) {
        if (!keys.equals(IntStream.range(0, count).boxed().toList())) {
            throw new IllegalStateException("Keys are missing or out of order: there are " + keys.size());
        }
    }
}
