package io.github.verbs4j.internal;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.stream.Collectors;

/** InfiniBand's codes for rates: {@code enum ibv_rate}. */
public final class StaticRates {
    private static final int FIRST_CODE = 2;

    /** In Gbit/s, in the order of their codes. */
    private static final double[] RATES = {
        2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600, 800, 1200
    };

    private StaticRates() {}

    public static int code(double gigabitsPerSecond) {
        for (int i = 0; i < RATES.length; i++) {
            if (RATES[i] == gigabitsPerSecond) {
                return FIRST_CODE + i;
            }
        }
        String known = Arrays.stream(RATES)
                .sorted()
                .mapToObj(rate -> BigDecimal.valueOf(rate).stripTrailingZeros().toPlainString())
                .collect(Collectors.joining(", "));
        throw new IllegalArgumentException("A static rate is one of " + known + " Gbit/s, not " + gigabitsPerSecond);
    }
}
