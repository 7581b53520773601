package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.Destination;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.tool.cli.BadUsage;
import java.time.Duration;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how packets travel between the queue pairs. */
final class PathOptions {
    private static final long ACK_TIMEOUT_UNIT_NANOS = 4096;

    @Option(
            names = {"-S", "--sl"},
            paramLabel = "LEVEL",
            description = "The service level (default: 0).")
    private @Nullable Integer serviceLevel;

    @Option(names = "--tclass", paramLabel = "VALUE", description = "The traffic class, without -R (default: 0).")
    private @Nullable Integer trafficClass;

    @Option(
            names = {"-T", "--tos"},
            paramLabel = "VALUE",
            description = "The type of service, with -R.")
    private @Nullable Integer typeOfService;

    @Option(
            names = "--flow_label",
            paramLabel = "LABEL",
            split = ",",
            description = "Flow labels, which the queue pairs take in turn.")
    private int[] flowLabels = {};

    @Option(
            names = {"-u", "--qp-timeout"},
            paramLabel = "N",
            description = "Send again after 4.096 us * 2^N with no acknowledgement; 0 for never (default: 14).")
    private int ackTimeout = 14;

    @Option(names = "--retry_count", paramLabel = "COUNT", description = "How often to send again (default: 7).")
    private int retries = 7;

    private OptionalDouble staticRate = OptionalDouble.empty();

    void check(boolean managed) {
        BadUsage.unlessWithin("-S", requireNonNullElse(serviceLevel, 0), 0, 15);
        BadUsage.unlessWithin("--tclass", requireNonNullElse(trafficClass, 0), 0, 255);
        BadUsage.unlessWithin("-T", requireNonNullElse(typeOfService, 0), 0, 255);
        BadUsage.unlessWithin("-u", ackTimeout, 0, 31);
        BadUsage.unlessWithin("--retry_count", retries, 0, 7);
        IntStream.of(flowLabels).forEach(label -> BadUsage.unlessWithin("--flow_label", label, 0, 0xfffff));
        BadUsage.unless(managed || typeOfService == null, "-T needs -R.");
    }

    /** Gives every path this static rate, in Gb/s. */
    void limitTo(OptionalDouble gigabitsPerSecond) {
        staticRate = gigabitsPerSecond;
    }

    private Duration ackTimeout() {
        return Duration.ofNanos(ACK_TIMEOUT_UNIT_NANOS << ackTimeout);
    }

    /** For the queue pair with this index, connected by hand. */
    ConnectOptions connection(int index) {
        ConnectOptions path = ConnectOptions.defaults()
                .withRetries(retries)
                .withServiceLevel(requireNonNullElse(serviceLevel, 0))
                .withTrafficClass(requireNonNullElse(trafficClass, 0));
        path = ackTimeout == 0 ? path.withoutAckTimeout() : path.withAckTimeout(ackTimeout());
        path = staticRate.isEmpty() ? path : path.withStaticRate(staticRate.getAsDouble());
        return flowLabels.length == 0 ? path : path.withFlowLabel(flowLabels[index % flowLabels.length]);
    }

    /** For the connection manager. */
    CmOptions managed(Duration patience) {
        CmOptions path = CmOptions.defaults().withTimeout(patience).withRetries(retries);
        path = ackTimeout == 0 ? path.withoutAckTimeout() : path.withAckTimeout(ackTimeout());
        path = staticRate.isEmpty() ? path : path.withStaticRate(staticRate.getAsDouble());
        path = typeOfService == null ? path : path.withTrafficClass(typeOfService);
        return serviceLevel == null ? path : path.withServiceLevel(serviceLevel);
    }

    /** The same destination, by the path that the flags ask for. */
    Destination applyTo(Destination destination, UdQueuePair pair, int index) {
        AddressVector path = destination.handle().path();
        path = serviceLevel == null ? path : path.withServiceLevel(serviceLevel);
        path = staticRate.isEmpty() ? path : path.withStaticRate(staticRate.getAsDouble());
        if (path.isGlobal()) {
            path = trafficClass == null ? path : path.withTrafficClass(trafficClass);
            path = flowLabels.length == 0 ? path : path.withFlowLabel(flowLabels[index % flowLabels.length]);
        }
        return pair.domain().createDestination(path, destination.queuePairNumber(), destination.queueKey());
    }
}
