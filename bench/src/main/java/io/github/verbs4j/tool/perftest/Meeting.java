package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Port;
import io.github.verbs4j.tool.exchange.Channel;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Station;

/** How the two ends find each other and join their queue pairs. It owns the device. */
interface Meeting extends AutoCloseable {
    Channel channel();

    Port port();

    Site site(Greeting greeting);

    /** The step before the ends swap keys. */
    void beforeKeys(Station station, Exchange exchange) throws InterruptedException;

    /** What to tell the peer of a queue pair that has these keys. */
    Keys announce(Keys own);

    /** The step after, for each queue pair. It leaves a datagram queue pair aimed at its peer. */
    void afterKeys(Station station, int index, Keys peer);

    @Override
    void close();
}
