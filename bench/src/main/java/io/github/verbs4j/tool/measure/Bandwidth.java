package io.github.verbs4j.tool.measure;

import io.github.verbs4j.tool.exchange.Figures;
import io.github.verbs4j.tool.exchange.PeerFailure;

/**
 * A rate at one size.
 *
 * @param iterations the messages that one end counted, on all its queue pairs
 * @param seconds the time that they took
 * @param rate messages a second; in a two-way test, of both ends together
 * @param peakRate the same for the best stretch, or 0 if that was not measured
 */
public record Bandwidth(int size, long iterations, double seconds, double rate, double peakRate) implements Result {
    /** Goes by the message rate, which unlike the bandwidths has one unit whatever the peer's flags. */
    public static Bandwidth of(Figures figures) {
        double rate = figures.megamessages() * 1e6;
        return new Bandwidth(
                (int) figures.size(),
                figures.iterations(),
                rate == 0 ? 0 : figures.iterations() / rate,
                rate,
                figures.average() == 0 ? 0 : rate * figures.peak() / figures.average());
    }

    public Figures in(Unit unit) {
        return new Figures(size, iterations, unit.of(peakRate * size), unit.of(rate * size), rate / 1e6);
    }

    /** With the other direction added. */
    public Bandwidth plus(Bandwidth other) {
        if (other.size != size) {
            throw new PeerFailure("The peer sent messages of " + other.size + " bytes, not " + size
                    + ". Give both ends the same -s.");
        }
        return new Bandwidth(size, iterations, seconds, rate + other.rate, peakRate + other.peakRate);
    }
}
