package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Port;
import io.github.verbs4j.tool.exchange.Channel;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.Site;

/** How the two ends find each other and join their queue pairs. It owns the device. */
interface Connector extends AutoCloseable {
    Channel channel();

    Port port();

    Site site(Greeting greeting);

    /** The step before the ends swap keys. */
    void beforeKeys(BenchmarkEnd end, Exchange exchange) throws InterruptedException;

    /** What to tell the peer of a queue pair that has these keys. */
    Keys announce(Keys own);

    /** The step after, for each queue pair. By its end a datagram queue pair has its target. */
    void afterKeys(BenchmarkEnd end, int index, Keys peer);

    @Override
    void close();
}
