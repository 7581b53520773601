package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.measure.Buffers;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Workload;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how this end drives its queues, with perftest's defaults and rules. */
final class TuningOptions {
    private static final int MOST_UNRELIABLE_RECEIVES = 16_000;
    private static final int LARGEST_MODERATED_SIZE = 8192;
    private static final int MOST_SAMPLES = 10_000_000;
    private static final long MOST_VERIFIED_BYTES = 1L << 30;

    @Option(
            names = {"-t", "--tx-depth"},
            paramLabel = "COUNT",
            description = "The send queue's depth (default: 1 for latency, 128 for bandwidth).")
    private @Nullable Integer sendDepth;

    @Option(
            names = {"-r", "--rx-depth"},
            paramLabel = "COUNT",
            description = "The receive queue's depth (default: 512; on UC and UD, -n up to 16000).")
    private @Nullable Integer receiveDepth;

    @Option(
            names = {"-l", "--post_list"},
            paramLabel = "COUNT",
            description = "Requests in each post (default: 1).")
    private int postList = 1;

    @Option(names = "--recv_post_list", paramLabel = "COUNT", description = "Receives in each post (default: 1).")
    private int receivePostList = 1;

    @Option(
            names = {"-Q", "--cq-mod"},
            paramLabel = "COUNT",
            description = "Requests for each completion (default: 100; 1 above 8K; or else -l).")
    private @Nullable Integer signalPeriod;

    @Option(
            names = {"-I", "--inline_size"},
            paramLabel = "BYTES",
            description = "The largest message to send inline (default: about 220 for latency, 0 for bandwidth).")
    private @Nullable Integer inline;

    @Option(
            names = {"-o", "--outs"},
            paramLabel = "COUNT",
            description = "Reads or atomics in flight (default: the device's limit).")
    private int readDepth;

    @Option(
            names = {"-e", "--events"},
            description = "Sleep until completions come, instead of polling.")
    private boolean events;

    @Option(names = "--use-srq", description = "Take receives from a shared receive queue.")
    private boolean sharedReceives;

    @Option(
            names = {"-F", "--CPU-freq"},
            description = "Do not warn of a changing CPU frequency. Times never depend on it here.")
    boolean anyFrequency;

    /** Refuses what no device could make right. */
    void check(Workload workload, boolean keepSamples, PaceOptions pace) {
        Tuning _ = tuning(workload, keepSamples, pace, Integer.MAX_VALUE, 255);
    }

    Tuning tuning(Workload workload, boolean keepSamples, PaceOptions pace, DeviceAttributes device) {
        return tuning(
                workload, keepSamples, pace, device.maxQueueDepth(), Math.min(255, device.maxResponderReadDepth()));
    }

    void noteCut(Tuning local, Consumer<String> warn) {
        if (readDepth > local.readDepth()) {
            warn.accept("-o is lowered to the device's limit of " + local.readDepth() + ".");
        }
    }

    private Tuning tuning(Workload workload, boolean keepSamples, PaceOptions pace, int deepest, int mostReads) {
        BadUsage.unless(
                !(keepSamples && workload.benchmark().isLatency()) || workload.iterations() <= MOST_SAMPLES,
                "-H and -U keep every sample, so they need -n of at most " + MOST_SAMPLES + ".");
        int sends = sendDepth(workload);
        BadUsage.unlessWithin("-l", postList, 1, sends);
        BadUsage.unless(workload.isTimed() || workload.iterations() % postList == 0, "-n must be a multiple of -l.");
        int asked = BadUsage.unlessWithin("-o", readDepth, 0, Integer.MAX_VALUE);
        int reads = asked == 0 ? mostReads : Math.min(asked, mostReads);
        int receives = receiveDepth(workload, deepest);
        return new Tuning(
                sends,
                receives,
                postList,
                BadUsage.unlessWithin("--recv_post_list", receivePostList, 1, receives),
                Math.min(signalPeriod(workload), sends),
                inline == null ? OptionalInt.empty() : OptionalInt.of(BadUsage.unlessWithin("-I", inline, 0, 1024)),
                workload.verb().fetches() ? reads : 0,
                events,
                sharesReceives(workload),
                keepSamples,
                pace.pace(sends));
    }

    private boolean sharesReceives(Workload workload) {
        return sharedReceives || workload.service() == Service.XRC;
    }

    private int sendDepth(Workload workload) {
        int asked = requireNonNullElse(sendDepth, workload.benchmark().streams() ? 128 : 1);
        int depth = withinRun(BadUsage.unlessWithin("-t", asked, 1, 15_000), workload);
        return workload.verify() && workload.verb().fetches()
                ? Math.min(depth, Math.max(postList, Buffers.verifiedDepth(workload)))
                : depth;
    }

    private int receiveDepth(Workload workload, int deepest) {
        boolean lossy = !workload.service().isReliable() && workload.isTwoSided();
        int depth = receiveDepth != null
                ? BadUsage.unlessWithin("-r", receiveDepth, 1, 16_384)
                : Math.min(deepest, lossy && !workload.isTimed() ? MOST_UNRELIABLE_RECEIVES : 512);
        // A shared queue serves every queue pair, so one queue pair's messages do not bound it.
        depth = sharesReceives(workload) ? depth : withinRun(depth, workload);
        if (workload.verify() && (!lossy || workload.benchmark().isLatency())) {
            return Math.min(depth, Buffers.verifiedDepth(workload));
        }
        BadUsage.unless(
                !workload.verify() || (long) depth * workload.largest() * workload.queuePairs() <= MOST_VERIFIED_BYTES,
                "--verify gives each receive memory of its own, which here is over 1G. Lower -r or -s.");
        return depth;
    }

    private static int withinRun(int depth, Workload workload) {
        return workload.isTimed() ? depth : Math.min(depth, workload.iterations());
    }

    private int signalPeriod(Workload workload) {
        if (workload.service() == Service.SRD) {
            BadUsage.unless(
                    signalPeriod == null || signalPeriod == 1, "On SRD every request is signalled, so leave out -Q.");
            return 1;
        }
        if (signalPeriod != null) {
            BadUsage.unlessWithin("-Q", signalPeriod, 1, 1024);
            BadUsage.unless(postList == 1 || postList % signalPeriod == 0, "-l must be a multiple of -Q.");
            return signalPeriod;
        }
        if (postList > 1 || workload.benchmark().isLatency()) {
            return postList;
        }
        return workload.sizes().getFirst() > LARGEST_MODERATED_SIZE && !events ? 1 : 100;
    }
}
