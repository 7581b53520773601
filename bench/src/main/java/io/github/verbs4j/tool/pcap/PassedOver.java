package io.github.verbs4j.tool.pcap;

import java.util.BitSet;
import java.util.Optional;
import java.util.stream.Collectors;

/** The packets of a capture whose link type is not one that is read. */
public final class PassedOver {
    static final String KNOWN_LINKS =
            "verbs4j reads Ethernet, IP over InfiniBand, raw IP, loopback, and what 'tcpdump -i any' writes.";

    private final BitSet linkTypes = new BitSet();
    private long packets;

    PassedOver() {}

    void add(int linkType) {
        linkTypes.set(linkType);
        packets++;
    }

    public long packets() {
        return packets;
    }

    String linkTypes() {
        return linkTypes.stream().mapToObj(Integer::toString).collect(Collectors.joining(" or ", "link type ", ""));
    }

    /** Nothing if there were none. */
    public Optional<String> warning() {
        return packets == 0
                ? Optional.empty()
                : Optional.of(packets + " packets of " + linkTypes() + " are passed over. " + KNOWN_LINKS);
    }
}
