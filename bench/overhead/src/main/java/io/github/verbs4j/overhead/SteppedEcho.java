package io.github.verbs4j.overhead;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ManualIoEventLoop;

/**
 * An echo between a server's event loop and a client's, neither of which ever waits. This thread runs one of them in
 * each cycle, by turns, and the model delivers between cycles. TCP delivers within the call that sends.
 */
final class SteppedEcho implements Workload {
    private final NettyTransport transport;
    private final ManualIoEventLoop server;
    private final ManualIoEventLoop client;
    private boolean serverIsNext;
    private int echoes;

    private SteppedEcho(NettyTransport transport, int connections, int size) {
        this.transport = transport;
        if (transport == NettyTransport.RDMA) {
            Card.setPaused(true);
        }
        server = new ManualIoEventLoop(Thread.currentThread(), transport.handlers());
        client = new ManualIoEventLoop(Thread.currentThread(), transport.handlers());
        Channel listener = runUntil(transport.bind(server));
        for (int i = 0; i < connections; i++) {
            runUntil(transport.connect(client, listener, new Client(size)));
        }
    }

    static SteppedEcho busy(NettyTransport transport) {
        return new SteppedEcho(transport, 32, SIZE);
    }

    static SteppedEcho bulk(NettyTransport transport) {
        return new SteppedEcho(transport, 1, 1 << 20);
    }

    private Channel runUntil(ChannelFuture future) {
        while (!future.isDone()) {
            complete();
            run();
        }
        return future.syncUninterruptibly().channel();
    }

    @Override
    public void complete() {
        if (transport == NettyTransport.RDMA) {
            Card.progress();
        }
    }

    @Override
    public void run() {
        echoes = 0;
        (serverIsNext ? server : client).runNow();
        serverIsNext = !serverIsNext;
    }

    @Override
    public int messages() {
        return echoes;
    }

    @Override
    public String variant() {
        return transport.variant();
    }

    /**
     * It sends only from within the loop: Netty gives a thread no pool of buffers if its first is taken outside one.
     */
    private final class Client extends EchoHandler.Client {
        Client(int size) {
            super(size);
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            send(context);
        }

        @Override
        void onEcho(ChannelHandlerContext context) {
            echoes++;
            send(context);
        }
    }
}
