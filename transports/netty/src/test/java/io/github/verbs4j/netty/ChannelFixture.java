package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import java.net.SocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;

/** A server and a client to bootstrap. Once their event loops have stopped, nothing may be left on the device. */
@OnRig(Rig.MODEL)
abstract class ChannelFixture extends DeviceFixture {
    final Loops loops = new Loops();
    final BlockingQueue<Recorder> accepted = new LinkedBlockingQueue<>();
    final Bootstrap client = loops.client();
    final ServerBootstrap server = loops.server().childHandler(new ChannelInitializer<>() {
        @Override
        protected void initChannel(Channel child) {
            Recorder recorder = new Recorder();
            child.pipeline().addLast(recorder);
            accepted.add(recorder);
        }
    });

    @AfterEach
    void stopLoops() throws InterruptedException {
        loops.close();
        eventually("every stream is freed", Lease::closeIfIdle);
    }

    Channel listen() throws InterruptedException {
        return server.bind(Loops.ANY_PORT).sync().channel();
    }

    Recorder connect(SocketAddress address) throws InterruptedException {
        Recorder recorder = new Recorder();
        client.clone().handler(recorder).connect(address).sync();
        return recorder;
    }

    Recorder accept() throws InterruptedException {
        Recorder child = accepted.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(child).as("an accepted channel").isNotNull();
        return child;
    }

    static void assertCarries(Recorder from, Recorder to, int size) throws InterruptedException {
        byte[] bytes = random(size, size);
        from.channel.writeAndFlush(Unpooled.wrappedBuffer(bytes));
        assertThat(to.take(size)).isEqualTo(bytes);
    }
}
