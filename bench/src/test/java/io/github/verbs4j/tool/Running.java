package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.DeviceFixture;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** The tool on another thread of this JVM. Closing it interrupts it. */
record Running(StringWriter text, Future<Integer> exit) implements AutoCloseable {
    static Running start(String line) {
        StringWriter text = new StringWriter();
        FutureTask<Integer> exit =
                new FutureTask<>(() -> Main.run(new PrintWriter(text), new PrintWriter(text), line.split(" +")));
        Thread.ofPlatform().daemon().start(exit);
        return new Running(text, exit);
    }

    Running until(String words) throws Exception {
        DeviceFixture.eventually("it prints " + words, () -> exit.isDone() || output().contains(words));
        assertThat(output()).contains(words);
        return this;
    }

    String output() {
        return text.toString();
    }

    int status() throws Exception {
        return DeviceFixture.result(exit);
    }

    String succeed() throws Exception {
        assertThat(status()).as(this::output).isZero();
        return output();
    }

    @Override
    public void close() {
        exit.cancel(true);
    }
}
