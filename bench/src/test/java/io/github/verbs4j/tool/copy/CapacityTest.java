package io.github.verbs4j.tool.copy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CapacityTest {
    @ParameterizedTest
    @CsvSource({"8388608, 16", "67108864, 128", "9223372036854775807, 256"})
    void everyClientGetsAPartWhileTheOthersHoldTheirsAndAllFitHalfTheLimit(long limit, int clients) {
        Capacity capacity = new Capacity(limit);
        List<Integer> parts = new ArrayList<>();
        while (capacity.places.tryAcquire()) {
            parts.add(capacity.takePart());
        }
        assertThat(parts).hasSize(clients).allMatch(size -> size >= 128 << 10);
        assertThat(parts.stream().mapToLong(size -> size).sum()).isLessThanOrEqualTo(limit / 2);

        parts.forEach(capacity::releasePart);
        capacity.places.release(clients - 1);
        assertThat(capacity.takePart()).isEqualTo(parts.getFirst()).isGreaterThan(2 << 20);
    }
}
