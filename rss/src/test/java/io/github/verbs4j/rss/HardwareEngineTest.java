package io.github.verbs4j.rss;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Model;
import org.junit.jupiter.api.Test;

class HardwareEngineTest extends EthernetBehaviour {
    HardwareEngineTest() {
        super(RssEngine.HARDWARE);
    }

    @Test
    void worksWhereCompletionQueuesCannotBeShared() throws Exception {
        Model.setCompletionQueuesShareable(false);
        open(options -> options.eachQueue(SMALL.withSendDepth(1)));
        send(0, 5);
        assertThat(collect(1, group.queues())).extracting(Got::sequence).containsExactly(5);
    }
}
