package io.github.verbs4j.internal.ownership;

import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime.Rank;
import io.github.verbs4j.internal.support.Errno;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LifetimeTest {
    private final List<String> released = new CopyOnWriteArrayList<>();
    private final Lifetime root = Lifetime.createRoot(lifetime -> named(lifetime, "root"));

    private Lifetime named(Lifetime lifetime, String name) {
        lifetime.onClose(() -> released.add(name));
        return lifetime;
    }

    private Lifetime child(String name, Rank rank, Lifetime... parents) {
        return Lifetime.create(rank, List.of(parents), lifetime -> named(lifetime, name));
    }

    /** A step that an error cuts short the first time. */
    private Runnable failingOnce(String name) {
        AtomicBoolean failed = new AtomicBoolean();
        return () -> {
            if (!failed.getAndSet(true)) {
                throw new OutOfMemoryError(name);
            }
            released.add(name);
        };
    }

    @Test
    void dependantsCloseFirstByRankAndThenNewestFirst() {
        child("lent", Rank.LENT, root);
        Lifetime older = child("older", Rank.ORDINARY, root);
        child("subscription", Rank.SUBSCRIPTION, root);
        child("newer", Rank.ORDINARY, root);
        child("grandchild", Rank.DEFERRED, older);
        root.close();
        assertThat(released).containsExactly("subscription", "newer", "grandchild", "older", "lent", "root");
    }

    @Test
    void childOfTwoParentsClosesOnceWithEitherAndLeavesTheOther() {
        Lifetime left = child("left", Rank.ORDINARY, root);
        Lifetime right = child("right", Rank.ORDINARY, root);
        child("both", Rank.ORDINARY, left, right);
        right.close();
        assertThat(left.dependants(Rank.ORDINARY, Lifetime.class)).isEmpty();
        root.close();
        root.close();
        assertThat(released).containsExactly("both", "right", "left", "root");
    }

    @Test
    void nothingIsMadeFromOrCalledOnWhatIsClosed() {
        Lifetime closed = child("closed", Rank.ORDINARY, root);
        closed.close();
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> child("late", Rank.ORDINARY, root, closed));
        assertThatExceptionOfType(ResourceClosedException.class)
                .isThrownBy(() -> closed.run(() -> released.add("call")));
        root.close();
        assertThat(released).containsExactly("closed", "root");
    }

    @Test
    void closingGoesOnAfterExceptionsAndThrowsThemAll() {
        for (String name : List.of("second", "first")) {
            Lifetime.create(Rank.ORDINARY, List.of(root), lifetime -> {
                named(lifetime, name).onClose(() -> {
                    throw new IllegalStateException(name);
                });
                return lifetime;
            });
        }
        Throwable thrown = catchThrowable(root::close);
        assertThat(thrown).hasMessage("first");
        assertThat(thrown.getSuppressed()).extracting(Throwable::getMessage).containsExactly("second");
        assertThat(released).containsExactly("first", "second", "root");
    }

    @Test
    void closeThatAnErrorCutShortGoesOnFromWhereItWas() {
        Lifetime.create(Rank.ORDINARY, List.of(root), lifetime -> {
            named(lifetime, "last").onClose(failingOnce("interrupted"));
            return named(lifetime, "first");
        });
        assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(root::close);
        assertThat(released).containsExactly("first");
        root.close();
        assertThat(released).containsExactly("first", "interrupted", "last", "root");
    }

    @Test
    void failedCreationReleasesWhatItHad() {
        assertThatExceptionOfType(ArithmeticException.class)
                .isThrownBy(() -> Lifetime.create(Rank.ORDINARY, List.of(root), lifetime -> {
                    lifetime.acquire(() -> "acquired", released::add);
                    return lifetime.<String>acquire(
                            () -> {
                                throw new ArithmeticException();
                            },
                            released::add);
                }));
        assertThat(released).containsExactly("acquired");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatAFailedCreationCouldNotReleaseGoesWithItsParentOrTheNextRoot(boolean hasParent) {
        Function<Lifetime, Object> failing = lifetime -> {
            lifetime.onClose(failingOnce("left over"));
            throw new StackOverflowError();
        };
        assertThatThrownBy(() -> Objects.requireNonNull(
                        hasParent
                                ? Lifetime.create(Rank.ORDINARY, List.of(root), failing)
                                : Lifetime.createRoot(failing)))
                .isInstanceOf(VirtualMachineError.class);
        assertThat(released).isEmpty();
        (hasParent ? root : Lifetime.createRoot(next -> next)).close();
        assertThat(released).startsWith("left over");
    }

    @Test
    void nativeObjectIsDestroyedOnceAndOnlyIfItWasMade() {
        Lifetime.create(Rank.ORDINARY, List.of(root), lifetime -> {
            lifetime.onClose(failingOnce("afterwards"));
            for (long handle : new long[] {7, -Errno.ENOMEM.value()}) {
                lifetime.own(() -> handle, "destroy", destroyed -> released.add("object " + destroyed) ? 0 : 1);
            }
            return lifetime;
        });
        assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(root::close);
        root.close();
        assertThat(released).containsExactly("object 7", "afterwards", "root");
    }

    @Test
    void oneThatClosesWhenUnusedGoesWithItsLastDependant() {
        Lifetime shared = child("shared", Rank.ORDINARY, root);
        shared.closeWhenUnused();
        Lifetime first = child("first", Rank.ORDINARY, shared);
        Lifetime second = child("second", Rank.ORDINARY, shared);
        first.close();
        assertThat(shared.isOpen()).isTrue();
        second.close();
        assertThat(released).containsExactly("first", "second", "shared");
    }

    @Test
    void closeWaitsForACallInProgress() throws Exception {
        FutureTask<Object> closing = new FutureTask<>(root::close, root);
        root.run(() -> {
            Thread closer = Thread.ofPlatform().daemon().start(closing);
            assertThatCode(() ->
                            eventually("it waits", () -> closer.getState() == Thread.State.BLOCKED || closing.isDone()))
                    .doesNotThrowAnyException();
            released.add("call");
        });
        result(closing);
        assertThat(released).containsExactly("call", "root");
    }
}
