package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.internal.support.Background;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one thread on which all pairing is done, so that none of it needs a lock. Only {@link #get}, {@link #execute},
 * {@link #executeAndWait} and {@link #after} are for other threads.
 */
public final class PairingLoop {
    private static volatile @Nullable PairingLoop running;

    private final Selector selector;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Thread thread;

    private PairingLoop(Selector selector) {
        this.selector = selector;
        thread = Background.onOwnThread("verbs4j-pairing", this::run);
    }

    static synchronized PairingLoop get() throws IOException {
        PairingLoop loop = running == null ? new PairingLoop(Selector.open()) : running;
        running = loop;
        return loop;
    }

    /** The sockets that this thread connects must stay TCP. */
    public static boolean isCurrentThread() {
        PairingLoop loop = running;
        return loop != null && Thread.currentThread().equals(loop.thread);
    }

    void execute(Runnable task) {
        tasks.add(task);
        selector.wakeup();
        LockSupport.unpark(thread);
    }

    /** An interrupt does not end the wait. */
    void executeAndWait(Runnable task) {
        CompletableFuture.runAsync(task, this::execute).join();
    }

    /** A task that is cancelled late may still run. */
    Future<?> after(Duration delay, Runnable task) {
        return Background.after(delay, () -> execute(task));
    }

    /** Runs {@code handler} while the channel is ready for these operations. It replaces an earlier one. */
    SelectionKey watch(SelectableChannel channel, int operations, Runnable handler) throws ClosedChannelException {
        return channel.register(selector, operations, handler);
    }

    /** Lets go of a channel now. The JDK would keep its descriptor until the next selection. */
    void release(SelectableChannel channel) {
        SelectionKey key = channel.keyFor(selector);
        if (key != null) {
            key.cancel();
            try {
                selector.selectNow(_ -> {});
            } catch (IOException failure) {
                Background.report("Pairing", failure);
            }
        }
    }

    void close(SelectableChannel channel) {
        release(channel);
        closeQuietly(channel);
    }

    /** Closes a connection with a reset, which leaves nothing in {@code TIME_WAIT}. It must not be watched. */
    static void reset(SocketChannel channel) {
        try {
            channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException closedAlready) {
            // Then nothing is left to do.
        }
        closeQuietly(channel);
    }

    static void closeQuietly(Channel channel) {
        try {
            channel.close();
        } catch (IOException ignored) {
            // Linux frees the descriptor whatever close returns.
        }
    }

    /** What has arrived goes before the tasks, so that after a pause an answer wins against its timeout. */
    private void run() {
        Queue<SelectionKey> ready = new ArrayDeque<>();
        while (true) {
            try {
                select(ready);
                for (SelectionKey key = ready.poll(); key != null; key = ready.poll()) {
                    if (key.isValid()) {
                        ((Runnable) key.attachment()).run();
                    }
                }
                for (int count = tasks.size(); count > 0; count--) {
                    tasks.remove().run();
                }
            } catch (IOException | RuntimeException | Error failure) {
                // Each attempt has a deadline, at which it falls back to TCP.
                Background.report("Pairing", failure);
                Background.pause();
            }
        }
    }

    private void select(Queue<SelectionKey> ready) throws IOException {
        // Somebody may have interrupted every thread. Nothing ends this one.
        boolean _ = Thread.interrupted();
        if (!tasks.isEmpty()) {
            selector.selectNow(ready::add);
        } else if (selector.keys().isEmpty()) {
            // A JVM that exits waits 300 ms for a thread in native code.
            LockSupport.park();
        } else {
            selector.select(ready::add);
        }
    }
}
