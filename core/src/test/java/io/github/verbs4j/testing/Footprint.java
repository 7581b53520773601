package io.github.verbs4j.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Verbs;
import java.util.List;

/** What the process holds of the model and of the kernel. */
public record Footprint(int objects, long pinnedBytes, List<String> descriptors) {
    /** The footprint from one round to the next. The first round opens what the process keeps for good. */
    public static final class History {
        private Footprint last;

        public void assertUnchanged() {
            Footprint before = last;
            last = settled();
            assertThat(last).isEqualTo(before == null ? last : before);
        }
    }

    /** An open that failed has no parent to release what it left, so the next open does. */
    public static Footprint settled() {
        Verbs.open(Rig.deviceName()).close();
        return new Footprint(Model.liveObjects(), Model.pinnedBytes(), Descriptors.targets());
    }
}
