package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class CloseHookTest extends DeviceFixture {
    private final AtomicInteger runs = new AtomicInteger();

    private CloseHook counting(Resource... resources) {
        return CloseHook.before(List.of(resources), () -> runs::incrementAndGet);
    }

    @Test
    void actionRunsOnceBeforeTheFirstOfItsResourcesIsDestroyed() {
        ProtectionDomain other = context.createProtectionDomain();
        int objects = Model.liveObjects();
        List<Integer> seen = new ArrayList<>();
        CloseHook hook = CloseHook.before(List.of(domain, other), () -> () -> seen.add(Model.liveObjects()));
        assertThat(seen).isEmpty();

        other.close();
        assertThat(seen).containsExactly(objects);
        assertThat(Model.liveObjects()).isEqualTo(objects - 1);
        assertThat(domain.isOpen()).isTrue();

        domain.close();
        hook.close();
        assertThat(seen).hasSize(1);
    }

    @Test
    void actionRunsWhenTheContextCloses() {
        CloseHook _ = counting(blank(8));
        context.close();
        assertThat(runs).hasValue(1);
    }

    @Test
    void closingTheHookRunsItsActionAndLeavesTheResourceOpen() {
        counting(domain).close();
        assertThat(runs).hasValue(1);
        assertThat(domain.isOpen()).isTrue();
        domain.close();
        assertThat(runs).hasValue(1);
    }

    @Test
    void closedResourceIsRefusedBeforeAnythingIsSetUp() {
        ProtectionDomain closed = context.createProtectionDomain();
        closed.close();
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> CloseHook.before(List.of(domain, closed), () -> {
                    throw new AssertionError("It was set up");
                }))
                .withMessageContaining(closed.toString());
    }

    @Test
    void actionThatThrowsIsReportedAndTheResourceStillCloses() {
        RuntimeException failure = new IllegalStateException("from the action");
        int objects = Model.liveObjects();
        CloseHook _ = CloseHook.before(List.of(domain), () -> () -> {
            throw failure;
        });
        assertThatThrownBy(domain::close).isSameAs(failure);
        assertThat(Model.liveObjects()).isEqualTo(objects - 1);
    }

    @Test
    void actionThatAnErrorCutsShortRunsAgainAtTheNextClose() {
        int objects = Model.liveObjects();
        CloseHook _ = CloseHook.before(List.of(domain), () -> () -> {
            if (runs.incrementAndGet() == 1) {
                throw new StackOverflowError();
            }
        });
        assertThatExceptionOfType(StackOverflowError.class).isThrownBy(domain::close);
        assertThat(Model.liveObjects()).isEqualTo(objects);

        domain.close();
        assertThat(runs).hasValue(2);
        assertThat(Model.liveObjects()).isEqualTo(objects - 1);
    }

    @Test
    void closerWaitsForASetUpInProgressAndThenUndoesIt() throws Exception {
        CompletableFuture<Boolean> begun = new CompletableFuture<>();
        CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();
        Future<CloseHook> settingUp = inBackground(() -> CloseHook.before(List.of(domain), () -> {
            begun.complete(true);
            mayFinish.join();
            return runs::incrementAndGet;
        }));
        assertThat(result(begun)).isTrue();
        int objects = Model.liveObjects();
        Future<Integer> closing = inBackground(() -> {
            domain.close();
            return runs.get();
        });
        try {
            eventually("closing has begun", () -> !domain.isOpen());
            Thread.sleep(MOMENT);
            assertThat(Model.liveObjects()).isEqualTo(objects);
        } finally {
            mayFinish.complete(true);
        }
        assertThat(result(closing)).isOne();
        result(settingUp).close();
    }
}
