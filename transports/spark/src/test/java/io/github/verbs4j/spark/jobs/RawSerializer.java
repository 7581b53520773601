package io.github.verbs4j.spark.jobs;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import org.apache.spark.serializer.DeserializationStream;
import org.apache.spark.serializer.JavaSerializerInstance;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/**
 * Leaves a reducer little to do but fetch. It writes the bytes of each value as they are. It reads a block by copying
 * it through one array, and gives one record whose key is the number of bytes.
 */
final class RawSerializer extends Serializer implements Serializable {
    private static final long serialVersionUID = 1;

    @Override
    public SerializerInstance newInstance() {
        byte[] scratch = new byte[32 << 10];
        return new JavaSerializerInstance(0, false, RawSerializer.class.getClassLoader()) {
            @Override
            public SerializationStream serializeStream(OutputStream block) {
                return new Writer(block);
            }

            @Override
            public DeserializationStream deserializeStream(InputStream block) {
                return new Reader(block, scratch);
            }
        };
    }

    private interface Step {
        void run() throws IOException;
    }

    private static void run(Step step) {
        try {
            step.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static final class Writer extends SerializationStream {
        private final OutputStream block;

        Writer(OutputStream block) {
            this.block = block;
        }

        @Override
        public <T> SerializationStream writeObject(T keyOrValue, ClassTag<T> type) {
            if (keyOrValue instanceof byte[] value) {
                run(() -> block.write(value));
            }
            return this;
        }

        @Override
        public void flush() {
            run(block::flush);
        }

        @Override
        public void close() {
            run(block::close);
        }
    }

    private static final class Reader extends DeserializationStream {
        private final InputStream block;
        private final byte[] scratch;
        private int total;

        Reader(InputStream block, byte[] scratch) {
            this.block = block;
            this.scratch = scratch;
        }

        @Override
        public Iterator<Tuple2<Object, Object>> asKeyValueIterator() {
            run(() -> {
                for (int count = 0; count >= 0; count = block.read(scratch)) {
                    total += count;
                }
            });
            close();
            return Iterator.single(new Tuple2<>(total, scratch));
        }

        @Override
        public <T> T readObject(ClassTag<T> type) {
            throw new UnsupportedOperationException("A shuffle reads pairs");
        }

        @Override
        public void close() {
            run(block::close);
        }
    }
}
