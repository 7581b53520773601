package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.DataPathOption;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.measure.Placement;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Workload;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that choose this end's memory and its way to the device. */
final class PlacementOptions {
    @Mixin
    DataPathOption dataPath = new DataPathOption();

    @Option(names = "--use_hugepages", description = "Put the buffers in huge pages.")
    private boolean hugePages;

    @Option(names = "--odp", description = "Page the buffers on demand, and do not pin them.")
    private boolean onDemand;

    @Option(
            names = "--mmap",
            paramLabel = "FILE",
            description = "Put the buffers in a file, and overwrite what is there.")
    private @Nullable Path file;

    @Option(names = "--mmap-offset", paramLabel = "BYTES", description = "Where in the file (default: 0).")
    private long fileOffset;

    @Option(names = "--pkey_index", paramLabel = "INDEX", description = "The partition key's index (default: 0).")
    private int partitionKeyIndex;

    @Option(
            names = {"-X", "--vector"},
            paramLabel = "VECTOR",
            description = "The interrupt vector for -e (default: 0).")
    private int vector;

    @Option(names = "--no_lock", description = "Post through thread domains, which need no lock.")
    private boolean threadDomains;

    // Requests always go by ibv_post_send or straight to the ring, and with strict ordering.
    @Option(
            names = {"--use_old_post_send", "--disable_pcie_relaxed", "--no_ddp"},
            hidden = true)
    boolean alwaysSo;

    // The port tells its link layer.
    @Option(names = "--force-link", hidden = true)
    @Nullable
    String link;

    void check(Workload workload) {
        BadUsage.unless(file == null || !hugePages, "--mmap and --use_hugepages each choose the memory, so give one.");
        BadUsage.unless(fileOffset >= 0, "--mmap-offset cannot be negative.");
        BadUsage.unlessWithin("--pkey_index", partitionKeyIndex, 0, 0xffff);
        BadUsage.unlessWithin("-X", vector, 0, 2048);
        BadUsage.unless(
                workload.service() != Service.XRC || !dataPath.insistsOnDirect(),
                "XRC runs on the verbs path only. Use --data-path auto or verbs.");
        BadUsage.unless(
                !threadDomains || (workload.service() != Service.XRC && workload.service() != Service.RAW_PACKET),
                "--no_lock needs RC, UC or UD queue pairs. Leave it out.");
    }

    Placement on(Context context) {
        if (onDemand && !context.attributes().supportsOnDemandPaging()) {
            throw new Failure(context + " cannot page on demand. Leave out --odp.");
        }
        return new Placement(dataPath.on(context), this::register, partitionKeyIndex, vector, threadDomains);
    }

    private MemoryRegion register(ProtectionDomain domain, long size, Access... rights) {
        Access[] access = onDemand
                ? Stream.concat(Stream.of(rights), Stream.of(Access.ON_DEMAND)).toArray(Access[]::new)
                : rights;
        if (file == null) {
            return hugePages ? domain.allocateHugePages(size, access) : domain.allocate(size, access);
        }
        try {
            MemoryRegion region = domain.map(file, fileOffset, size, access);
            region.segment().fill((byte) 0);
            return region;
        } catch (UncheckedIOException e) {
            throw new Failure("--mmap cannot map " + size + " bytes of " + file + ": " + e.getCause(), e);
        }
    }
}
