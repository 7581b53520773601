package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A process writes and ends. Its peer starts to read only once it has gone, so an exit that waited would hang. */
@Tag("soak")
class ExitTest extends StreamFixture {
    private static final int BYTES = 256 << 10;
    private static final int TINY_WRITES = 1000;

    enum Ending {
        MAIN_RETURNS,
        CLOSE_AND_EXIT,
        /** Another shutdown hook writes the second half, after the library's has finished. */
        HOOK_WRITES,
        HOOK_ABORTS
    }

    static final class Writer {
        static void main(String[] arguments) throws Exception {
            RdmaChannel channel = RdmaChannel.connect(at(arguments[0], Integer.parseInt(arguments[1])), OPTIONS);
            ByteBuffer bytes = ByteBuffer.wrap(random(BYTES, 1));
            for (int i = 1; i <= TINY_WRITES; i++) {
                channel.write(bytes.limit(i));
            }
            Ending ending = Ending.valueOf(arguments[2]);
            channel.write(bytes.limit(ending == Ending.HOOK_WRITES ? BYTES / 2 : BYTES));
            switch (ending) {
                case MAIN_RETURNS -> atExit(() -> channel);
                case CLOSE_AND_EXIT -> {
                    channel.close();
                    System.exit(0);
                }
                case HOOK_WRITES -> atExit(() -> channel.write(bytes.limit(BYTES)));
                case HOOK_ABORTS -> atExit(() -> channel.close(Duration.ZERO));
            }
        }

        private static void atExit(Callable<?> step) {
            Runtime.getRuntime().addShutdownHook(new Thread(new FutureTask<>(() -> {
                Thread.sleep(MOMENT);
                return step.call();
            })));
        }
    }

    private InputStream inputAfter(String host, Ending ending) throws Exception {
        RdmaServerChannel listener = listen(host, OPTIONS);
        String port = "" + listener.localAddress().getPort();
        Program.run(Program.command(Program.java(List.of(), Writer.class, host, port, ending.name())));
        return patient(listener.accept(PATIENCE)).inputStream();
    }

    @ParameterizedTest
    @MethodSource("transports")
    void aStreamThatIsStillOpenDeliversEveryByteAndEndsInOrder(String host) throws Exception {
        assertThat(inputAfter(host, Ending.MAIN_RETURNS).readAllBytes()).isEqualTo(random(BYTES, 1));
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @EnumSource(names = {"CLOSE_AND_EXIT", "HOOK_WRITES"})
    void soDoesOneThatIsClosedOrUsedByAnotherHook(Ending ending) throws Exception {
        assertThat(inputAfter(Hosts.ROCE, ending).readAllBytes()).isEqualTo(random(BYTES, 1));
    }

    @Test
    @OnRig(Rig.MODEL)
    void anAbortDuringTheExitIsStillAReset() throws Exception {
        InputStream input = inputAfter(Hosts.ROCE, Ending.HOOK_ABORTS);
        assertThat(input.readNBytes(BYTES)).isEqualTo(random(BYTES, 1));
        assertThatThrownBy(input::read).hasMessage("Connection reset");
    }
}
