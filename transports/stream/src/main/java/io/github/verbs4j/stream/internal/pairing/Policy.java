package io.github.verbs4j.stream.internal.pairing;

import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The user's options: which connections try RDMA, and how hard. It does not change once it has been parsed. */
public final class Policy {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    private final List<Subnet> peers = new ArrayList<>();
    private final BitSet ports = new BitSet();
    private Duration wait = Duration.ofMillis(250);
    private boolean requiresRdma;
    private boolean reportsAtExit;

    private Policy() {}

    /**
     * Reads options such as {@code peers=10.1.0.0/16,ports=9092,2888-3888,require}. A list goes on until the next name.
     *
     * @throws IllegalArgumentException saying what is wrong
     */
    public static Policy parse(String text) {
        Policy policy = new Policy();
        String list = "";
        String tidied = text.toLowerCase(Locale.ROOT)
                .replaceAll("(?U)[\"'\\s]*([=/-])[\"'\\s]*", "$1")
                .replaceAll("(?U)(?<=\\d)\\s+(?=m?s\\b)", "");
        for (String item : tidied.split("(?U)[,;\"'\\s]+", -1)) {
            String[] parts = item.split("=", 2);
            if (parts.length == 2) {
                policy.set(parts[0], parts[1]);
                list = parts[0].equals("peers") || parts[0].equals("ports") ? parts[0] : "";
            } else if (!list.isEmpty() && item.matches(".*[\\d.:].*")) {
                policy.set(list, item);
            } else if (!item.isEmpty()) {
                policy.set(item, "");
                list = "";
            }
        }
        return policy;
    }

    private void set(String name, String value) {
        switch (name) {
            case "peers" -> peers.add(Subnet.parse(value));
            case "ports" -> addPorts(value);
            case "wait" -> wait = duration(value);
            case "require" -> requiresRdma = flag(name, value);
            case "report" -> reportsAtExit = flag(name, value);
            default ->
                throw new IllegalArgumentException(
                        "there is no option '" + name + "'. There are peers=, ports=, wait=, require and report");
        }
    }

    private void addPorts(String text) {
        Matcher range = Pattern.compile("(\\d{1,5})(?:-(\\d{1,5}))?").matcher(text);
        int first = range.matches() ? Integer.parseInt(range.group(1)) : 0;
        int last = first > 0 && range.group(2) != null ? Integer.parseInt(range.group(2)) : first;
        if (first < 1 || last < first || last > 0xffff) {
            throw new IllegalArgumentException(
                    "'" + text + "' is no port or range of ports, such as 9092 or 9000-9099");
        }
        ports.set(first, last + 1);
    }

    private static Duration duration(String text) {
        Matcher parts = Pattern.compile("(\\d{1,6}(?:\\.\\d+)?)(ms|s)").matcher(text);
        long millis =
                parts.matches() ? Math.round(Double.parseDouble(parts.group(1)) * (text.endsWith("ms") ? 1 : 1000)) : 0;
        if (millis < 1 || millis > LONGEST_WAIT.toMillis()) {
            throw new IllegalArgumentException("'" + text + "' is no time from 1ms to 60s, such as 250ms or 2s");
        }
        return Duration.ofMillis(millis);
    }

    private static boolean flag(String name, String value) {
        if (!List.of("", "true", "false").contains(value)) {
            throw new IllegalArgumentException(name + " is true or false, not '" + value + "'");
        }
        return !value.equals("false");
    }

    boolean choosesPort(int port) {
        return ports.isEmpty() || ports.get(port);
    }

    boolean choosesPeer(InetAddress peer) {
        return peers.isEmpty() || peers.stream().anyMatch(subnet -> subnet.contains(peer));
    }

    /** Unless told otherwise, a client does not ask hosts on the Internet. */
    boolean asksOnlyNeighbours() {
        return peers.isEmpty() && !requiresRdma;
    }

    /** How long a peer that is not known to have verbs4j is given to say so. */
    Duration answerTime() {
        return wait;
    }

    /** How long all the steps may take with a peer that has. */
    Duration pairingTime() {
        return wait.multipliedBy(requiresRdma ? 120 : 8);
    }

    public boolean requiresRdma() {
        return requiresRdma;
    }

    public boolean reportsAtExit() {
        return reportsAtExit;
    }
}
