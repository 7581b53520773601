package io.github.verbs4j.stream;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The connecting end of a stream, written against rsockets' formats alone, which sends whatever it is told to. */
final class RawPeer implements AutoCloseable {
    static final int CREDITS = 64;
    static final int DATA = 0;
    static final int CREDIT = 4 << 29;
    static final int CONTROL = 7 << 29;

    /** How much of its memory it offers at first. Its table lies after that. */
    static final int FIRST_TARGET = 100;

    final MemoryRegion memory;
    final RemoteBuffer victimsTable;
    final RemoteBuffer victimsRing;
    private final Connection connection;
    private final RcQueuePair pair;

    RawPeer(ConnectionManager manager, InetSocketAddress victim) throws InterruptedException {
        Route route = manager.resolve(victim);
        memory = route.domain().allocate(8192, Access.REMOTE_WRITE);
        pair = route.rcQueuePair().create();
        for (int i = 0; i < 128; i++) {
            pair.receive(i, memory, 0, 0);
        }
        connection = route.connect(pair, CmOptions.defaults().withPrivateData(greeting(memory.remoteBuffer())));
        ByteBuffer answer = ByteBuffer.wrap(connection.privateData());
        victimsTable = new RemoteBuffer(answer.getLong(8), 16L * answer.getInt(20), answer.getInt(16));
        victimsRing = new RemoteBuffer(answer.getLong(24), answer.getInt(36), answer.getInt(32));
    }

    static byte[] greeting(RemoteBuffer own) {
        return ByteBuffer.allocate(40)
                .put((byte) 1)
                .put((byte) 0)
                .putShort((short) CREDITS)
                .putInt(0)
                .putLong(own.address() + 1024)
                .putInt(own.key())
                .putInt(2)
                .putLong(own.address())
                .putInt(own.key())
                .putInt(FIRST_TARGET)
                .array();
    }

    /** Returns whether the victim's device took it. */
    boolean write(byte[] bytes, RemoteBuffer target, int message) throws InterruptedException {
        memory.buffer(4096, bytes.length).put(bytes);
        pair.writeWithImmediate(0, memory, 4096, bytes.length, target, 0, message, SendFlags.NONE);
        Model.progress();
        return DeviceFixture.take(pair.sendCompletions(), 1).getFirst().status() == CompletionStatus.SUCCESS;
    }

    boolean tell(int message) throws InterruptedException {
        return write(new byte[0], victimsTable, message);
    }

    /** Offers the victim its second target. */
    boolean offer(long address, int key, int length) throws InterruptedException {
        ByteBuffer entry = ByteBuffer.allocate(16).order(ByteOrder.nativeOrder());
        return write(
                entry.putLong(address).putInt(key).putInt(length).array(),
                victimsTable.slice(16, 16),
                CREDIT | CREDITS);
    }

    void sendBytes(int count) {
        pair.send(0, memory, 0, count);
    }

    boolean isConnected() {
        return connection.isConnected();
    }

    @Override
    public void close() {
        connection.close();
    }
}
