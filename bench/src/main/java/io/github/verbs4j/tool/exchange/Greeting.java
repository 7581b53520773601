package io.github.verbs4j.tool.exchange;

import io.github.verbs4j.address.Mtu;

/**
 * What the first records settle.
 *
 * @param version the version that the peer announced
 * @param verbs4j whether the peer is this tool, and so understands the records that it adds
 * @param page the span that small messages move through in a buffer
 * @param cacheLine the step by which they move
 */
public record Greeting(String version, boolean verbs4j, int page, int cacheLine, Mtu mtu) {
    public String program() {
        return verbs4j ? "verbs4j" : "perftest " + version;
    }
}
