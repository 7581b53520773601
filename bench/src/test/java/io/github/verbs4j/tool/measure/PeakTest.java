package io.github.verbs4j.tool.measure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Random;
import org.junit.jupiter.api.Test;

class PeakTest {
    @Test
    void isTheBestOfAllStretches() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            long[] posts = random.longs(30, 0, 1000).sorted().toArray();
            long[] ends = random.longs(30, 1, 200).sorted().toArray();
            Peak peak = new Peak(30);
            double best = 0;
            for (int last = 0; last < 30; last++) {
                peak.posted(posts[last], last);
                peak.completed(posts[last] + ends[last], last + 1);
                for (int first = 0; first <= last; first++) {
                    best = Math.max(best, (last - first + 1) * 1e9 / (posts[last] + ends[last] - posts[first]));
                }
            }
            assertThat(peak.messagesPerSecond()).isCloseTo(best, withinPercentage(1e-6));
        }
    }
}
