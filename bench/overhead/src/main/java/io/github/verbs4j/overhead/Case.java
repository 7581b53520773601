package io.github.verbs4j.overhead;

import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.Collectors;

/**
 * Something that is timed.
 *
 * @param workload its name in {@link Workload#onPath}, and in the C program
 * @param direct whether it runs on the direct data path
 * @param target the most that Java may take over C; those with none are timed for the ratios of scale
 */
record Case(String workload, boolean direct, OptionalDouble target) {
    /** Its target is against {@code stream-64}, not against C. */
    static final String NETTY = "netty-64";

    static final List<Case> ALL = List.of(
            verbs("write-1", 1.5),
            direct("write-1", 0.9),
            verbs("write-16", 1.25),
            direct("write-16", 0.9),
            verbs("send-16", 1.25),
            direct("send-16", 1),
            verbs("receive-16", 1.25),
            direct("receive-16", 0.85),
            verbs("rss-16", 1.6),
            direct("rss-16", 1),
            forScale("udp-16"),
            direct("udp-16", 1),
            verbs("wake-1", 1.5),
            forScale("write-1-pairs"),
            direct("write-1-pairs", 1),
            forScale("write-1-regions"),
            forScale("software-2"),
            forScale("software-64"),
            verbs("stream-64", 1.25),
            direct("stream-64", 1),
            verbs("stream-64k", 1.1),
            forScale(NETTY),
            verbs("fetch-4k", 1.5),
            verbs("fetch-1m", 1.1));

    private static Case verbs(String workload, double target) {
        return new Case(workload, false, OptionalDouble.of(target));
    }

    private static Case direct(String workload, double target) {
        return new Case(workload, true, OptionalDouble.of(target));
    }

    private static Case forScale(String workload) {
        return new Case(workload, false, OptionalDouble.empty());
    }

    static Case named(String name) {
        return ALL.stream()
                .filter(known -> known.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("There is no case named '" + name + "'. There are: "
                        + ALL.stream().map(Case::name).collect(Collectors.joining(" "))));
    }

    String name() {
        return direct ? "direct-" + workload : workload;
    }

    /** The ways in which C does the same work. */
    List<Programs.Style> inC() {
        if (workload.startsWith("software-")) {
            return List.of();
        }
        return workload.equals("wake-1") || workload.equals("write-1-regions") || isTransport()
                ? List.of(Programs.Style.VERBS)
                : List.of(Programs.Style.values());
    }

    /** Whether it is of a module in {@code transports}. */
    boolean isTransport() {
        return workload.matches("(stream|netty|fetch)-.*");
    }

    /** Whether it promises to make no garbage. */
    boolean isGarbageFree() {
        return !workload.matches("(netty|fetch)-.*");
    }

    /** Whether {@link BareCalls} does the same work. */
    boolean hasBareCalls() {
        return !direct && List.of("write-1", "write-16", "receive-16").contains(workload);
    }
}
