package io.github.verbs4j.safety;

import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.safety.Caller.Ending;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The steps of a {@link RandomProgram} that use its selector, which is replaced now and then. */
final class RandomSelector {
    private final Caller caller;
    private final Map<Worker, WorkerSelector.Key> keys = new HashMap<>();

    /** The workers whose joining or leaving an error has cut short. */
    private final Set<Worker> inDoubt = new HashSet<>();

    private WorkerSelector selector = new WorkerSelector();

    RandomSelector(Caller caller) {
        this.caller = caller;
    }

    void change() {
        Worker worker = caller.any(Worker.class);
        if (caller.oneIn(20)) {
            replace(worker);
        } else if (keys.containsKey(worker) && caller.oneIn(2)) {
            doubtIfCutShort(worker, caller.call(caller.expect(), keys.remove(worker)::cancel));
        } else {
            Prediction prediction = caller.expect()
                    .open(worker)
                    .failsIf(keys.containsKey(worker), IllegalArgumentException.class)
                    .mayFailIf(inDoubt.contains(worker), IllegalArgumentException.class);
            doubtIfCutShort(worker, caller.call(prediction, () -> keys.put(worker, selector.add(worker))));
        }
    }

    private void doubtIfCutShort(Worker worker, Ending ending) {
        if (ending == Ending.CUT_SHORT) {
            inDoubt.add(worker);
        }
    }

    private void replace(Worker latecomer) {
        while (caller.call(caller.expect(), selector::close) != Ending.RETURNED) {
            caller.count("repeated");
        }
        caller.call(caller.expect().failsIf(true, ResourceClosedException.class), () -> selector.add(latecomer));
        selector = new WorkerSelector();
        keys.clear();
        inDoubt.clear();
    }

    void poll(Prediction prediction) {
        caller.call(prediction, caller.oneIn(2) ? selector::poll : briefly(selector::await));
    }

    interface Wait {
        int upTo(Duration timeout) throws InterruptedException;
    }

    /** Goes through all the steps of waiting, but for the sleep. */
    static Runnable briefly(Wait wait) {
        return () -> {
            try {
                wait.upTo(Duration.ZERO);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
    }
}
