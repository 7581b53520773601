package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.Worker;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Makes one random call at a time, with any arguments and on resources in any state. */
final class RandomProgram implements AutoCloseable {
    /** What a handler throws, which its poll is to pass on. */
    private static final class HandlerFailed extends RuntimeException {}

    private final Caller caller;
    private final Reference reference;
    private final RandomCreations creations;
    private final RandomPosts posts;
    private final RandomChanges changes;
    private final RandomPrepared prepared;
    private final RandomSelector selector;
    private final List<Runnable> steps = new ArrayList<>();
    private final List<Runnable> deferred = new ArrayList<>();

    /** That of the latest poll, or null once the program has ended. */
    private Prediction ofPoll;

    RandomProgram(long seed, ErrorInjector errors, Map<String, Integer> outcomes) {
        caller = new Caller(seed, errors, outcomes);
        reference = caller.reference;
        creations = new RandomCreations(caller);
        posts = new RandomPosts(caller);
        changes = new RandomChanges(caller, creations);
        prepared = new RandomPrepared(caller, posts, this::misbehave);
        selector = new RandomSelector(caller);
        caller.handler = done -> caller.inHandler(() -> handle(done));
        weigh(1, creations::domain, creations::pair, creations::other, creations::steering);
        weigh(1, changes::link, changes::any, this::closeOne, this::runDeferred);
        weigh(1, posts::datagram, posts::window, () -> deferred.add(posts.batch()));
        weigh(2, creations::region, posts::oneSided);
        weigh(3, posts::receive, posts::send);
        weigh(4, this::poll);
        weigh(1, this::onWorker, selector::change, prepared::release);
        weigh(2, prepared::submit, this::serveWorkers);
        weigh(3, prepared::add);
    }

    private void weigh(int weight, Runnable... kinds) {
        for (Runnable kind : kinds) {
            steps.addAll(Collections.nCopies(weight, kind));
        }
    }

    void step() {
        run(caller.oneOf(steps));
    }

    private void run(Runnable step) {
        try {
            step.run();
        } catch (Caller.CannotGoOn e) {
            caller.count("abandoned");
        }
    }

    private void runDeferred() {
        if (!deferred.isEmpty()) {
            deferred.remove(caller.random.nextInt(deferred.size())).run();
        }
    }

    private void onWorker() {
        switch (caller.random.nextInt(6)) {
            case 0 -> prepared.receiveInto(creations.receiverOnWorker());
            case 1 -> prepared.receiveInto(caller.any(RequestQueue.class));
            case 2 -> prepared.prepare(caller.any(RcQueuePair.class));
            default -> {
                ProtectionDomain domain = caller.any(ProtectionDomain.class);
                Link<RcQueuePair> link = changes.link(
                        domain, caller.oneIn(2) ? creations.worker(domain.context()) : caller.any(Worker.class));
                run(() -> prepared.receiveInto(link.far()));
                prepared.prepare(link.near());
            }
        }
    }

    private Prediction startPoll() {
        if (Rig.current() == Rig.MODEL) {
            // Its thread may be asleep, and a program is over in milliseconds.
            Model.progress();
        }
        ofPoll = caller.expect();
        return ofPoll;
    }

    private void poll() {
        int limit = caller.size(8);
        Prediction prediction = startPoll().inRange(limit, 1, Integer.MAX_VALUE);
        if (caller.oneIn(20)) {
            CompletionChannel channel = caller.any(CompletionChannel.class);
            caller.call(untilEmpty(prediction, channel), () -> channel.drain(caller.handler, limit));
        } else {
            RequestQueue user = caller.any(RequestQueue.class);
            CompletionQueue queue = user instanceof QueuePair pair && caller.oneIn(2)
                    ? pair.sendCompletions()
                    : user.receiveCompletions();
            caller.call(untilEmpty(prediction, queue), () -> reference.poll(queue, caller.handler, limit));
        }
    }

    private void serveWorkers() {
        Worker worker = caller.any(Worker.class);
        switch (caller.random.nextInt(6)) {
            case 0, 1 -> selector.poll(startPoll());
            case 2 -> caller.call(caller.expect(), caller.oneOf(List.of(worker::arm, worker::signal, worker::wake)));
            case 3 -> caller.call(caller.expect().open(worker), worker::descriptor);
            default -> caller.call(untilEmpty(startPoll(), worker), RandomSelector.briefly(worker::await));
        }
    }

    /** What has closed still gives the completions that it holds. */
    private static Prediction untilEmpty(Prediction prediction, Resource polled) {
        return prediction.mayFailIfThen(() -> !polled.isOpen(), ResourceClosedException.class);
    }

    private void handle(Completion done) {
        reference.ended(done);
        caller.count(done.status().name());
        misbehave(done);
    }

    /** Now and then a handler closes, changes or posts, or throws. */
    private void misbehave(Completion done) {
        if (ofPoll == null) {
            return;
        }
        if (caller.oneIn(9)) {
            deferred.add(() -> assertThatIllegalStateException().isThrownBy(done::byteCount));
            run(caller.oneOf(List.<Runnable>of(this::closeOne, changes::any, posts::receive)));
        } else if (caller.oneIn(30)) {
            ofPoll.failsIf(true, HandlerFailed.class);
            throw new HandlerFailed();
        }
    }

    private void closeOne() {
        Class<? extends Resource> type = caller.oneIn(40)
                ? caller.oneOf(List.of(Context.class, ProtectionDomain.class))
                : caller.oneOf(List.of(
                        Resource.class, MemoryRegion.class, RequestQueue.class, CompletionQueue.class, Worker.class));
        Resource resource = caller.any(type);
        if (!tryToClose(resource) && caller.oneIn(2)) {
            deferred.add(() -> tryToClose(resource));
        }
    }

    private boolean tryToClose(Resource resource) {
        boolean closed = caller.call(caller.expect(), resource::close) == Caller.Ending.RETURNED;
        if (closed) {
            reference.wasClosed(resource);
        } else {
            reference.mayBeClosed(resource);
        }
        return closed;
    }

    /** Closes the contexts, as often as that takes, and checks that every request has ended. */
    @Override
    public void close() {
        for (Context context : creations.contexts) {
            while (!tryToClose(context)) {
                caller.count("repeated");
            }
        }
        ofPoll = null;
        reference.assertAllEnd();
        prepared.assertEveryPostedBufferEnded();
    }
}
