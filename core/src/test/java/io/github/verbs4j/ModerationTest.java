package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The model is stepped by hand, and looks at a moderation's timer only at the start of a step. */
@OnRig({Rig.MODEL, Rig.VM})
class ModerationTest extends DeviceFixture {
    private static final Duration PERIOD = Duration.ofMillis(2);

    private CompletionChannel channel;
    private CompletionQueue queue;
    private RcQueuePair pair;
    private MemoryRegion region;

    private void moderated(int count, Duration period) {
        channel = context.createCompletionChannel();
        queue = context.completionQueue(128).channel(channel).create();
        pair = Link.of(
                        domain.rcQueuePair().sendCompletions(queue).create(),
                        domain.rcQueuePair().create(),
                        Link.OPTIONS)
                .near();
        region = blank(8);
        Model.setPaused(true);
        queue.moderate(count, period);
    }

    private void complete(int writes) {
        for (int id = 0; id < writes; id++) {
            pair.write(id, region, 0, 8, region.remoteBuffer(), 0);
        }
        Model.progress();
    }

    /** A channel serves a queue only after its event. */
    private int announced() {
        return channel.drain(Completion::requireSuccess, 64);
    }

    @Test
    @OnRig(Rig.MODEL)
    void eventComesAtOnceWhenTheCountIsReached() {
        moderated(4, PERIOD);
        complete(4);
        assertThat(announced()).isEqualTo(4);
    }

    @Test
    @OnRig(Rig.MODEL)
    void eventForFewerCompletionsWaitsForThePeriod() throws Exception {
        moderated(4, PERIOD);
        complete(3);
        assertThat(announced()).isZero();

        Thread.sleep(PERIOD.plusMillis(1));
        Model.progress();
        assertThat(announced()).isEqualTo(3);
    }

    @Test
    @OnRig(Rig.MODEL)
    void pollIsNotHeldBack() {
        moderated(4, PERIOD);
        complete(3);
        assertThat(queue.poll(Completion::requireSuccess, 64)).isEqualTo(3);
    }

    @Test
    @OnRig(Rig.MODEL)
    void periodOfLessThanAMicrosecondIsNotTakenForNone() {
        moderated(4, Duration.ofNanos(1));
        complete(1);
        assertThat(announced()).isZero();
    }

    @Test
    @OnRig(Rig.MODEL)
    void countOfOneTurnsItOff() {
        moderated(4, PERIOD);
        queue.moderate(1, Duration.ZERO);
        complete(1);
        assertThat(announced()).isOne();
    }

    @Test
    @OnRig(Rig.MODEL)
    void valuesBeyondTheDeviceAreRefusedWithItsLimits() {
        moderated(65_535, Duration.ofNanos(4_095_000));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.moderate(65_536, PERIOD))
                .withMessageContaining("from 1 to 65535");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.moderate(2, Duration.ofDays(1L << 40)))
                .withMessageContaining("from 0 to PT0.004095S");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> queue.moderate(2, Duration.ZERO))
                .withMessageContaining("needs a period");
    }

    @Test
    @OnRig(Rig.VM)
    void deviceWithoutItSaysSo() {
        assertThat(context.attributes().maxModerationCount()).isZero();
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> context.completionQueue(8).create().moderate(4, PERIOD))
                .withMessageContaining("rxe0 does not support completion moderation");
    }
}
