package io.github.verbs4j.overhead;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thousand round trips a second between two event loops, each on its own thread, which sleep in between. The client's
 * loop has a timer for that. The model runs on its own thread too, and this one only counts.
 */
final class PacedEcho implements Workload {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long CYCLE_NANOS = 10 * PERIOD_NANOS;

    /** They keep to the pace, since at a faster one the loops would seldom sleep, and that code would stay cold. */
    private static final int WARM_UP_ROUND_TRIPS = 2000;

    private final NettyTransport transport;
    private final AtomicInteger echoes = new AtomicInteger();
    private final Client client = new Client();
    private final ChannelHandlerContext context;
    private @Nullable Future<?> timer;
    private int counted;

    PacedEcho(NettyTransport transport) {
        this.transport = transport;
        Channel listener = transport.bind(newLoop()).syncUninterruptibly().channel();
        context = transport
                .connect(newLoop(), listener, client)
                .syncUninterruptibly()
                .channel()
                .pipeline()
                .context(client);
    }

    private EventLoopGroup newLoop() {
        return new MultiThreadIoEventLoopGroup(1, transport.handlers());
    }

    @Override
    public void warmUp() {
        for (int done = 0; done < WARM_UP_ROUND_TRIPS; done += messages()) {
            complete();
            run();
            pause();
        }
    }

    @Override
    public void complete() {
        if (timer == null) {
            timer = context.executor()
                    .scheduleAtFixedRate(() -> client.onTimer(context), 0, PERIOD_NANOS, TimeUnit.NANOSECONDS);
        }
        LockSupport.parkNanos(CYCLE_NANOS);
    }

    @Override
    public void run() {
        counted = echoes.getAndSet(0);
    }

    @Override
    public int messages() {
        return counted;
    }

    @Override
    public void pause() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
            context.executor().execute(client::dropBacklog);
        }
    }

    @Override
    public String variant() {
        return transport.variant();
    }

    /** A message that falls due while another is in flight waits for it, so that a late timer never merges two. */
    private final class Client extends EchoHandler.Client {
        /** The messages that have fallen due, and whose echo has yet to come. */
        private int due;

        Client() {
            super(SIZE);
        }

        void onTimer(ChannelHandlerContext context) {
            if (due++ == 0) {
                send(context);
            }
        }

        void dropBacklog() {
            due = Math.min(due, 1);
        }

        @Override
        void onEcho(ChannelHandlerContext context) {
            echoes.incrementAndGet();
            if (--due > 0) {
                send(context);
            }
        }
    }
}
