package io.github.verbs4j.tool.cli;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.Port;
import io.github.verbs4j.Verbs;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments of a command that looks at devices and has no peer, so that a bare word can only be a device. */
public final class DeviceSelection {
    @Parameters(arity = "0..*", paramLabel = "DEVICE", description = "Only these devices.")
    private List<String> bare = List.of();

    @Option(
            names = {"-d", "--ib-dev"},
            paramLabel = "DEVICE",
            description = "Only this device.")
    private @Nullable String flagged;

    @Option(
            names = {"-i", "--ib-port"},
            paramLabel = "PORT",
            description = "Only this port.")
    private @Nullable Integer port;

    /** The devices that were named, or else all. */
    public List<String> devices() {
        List<String> named = Stream.concat(Stream.ofNullable(flagged), bare.stream())
                .distinct()
                .toList();
        return named.isEmpty() ? Verbs.devices().stream().map(Device::name).toList() : named;
    }

    /** The port that was named, or else all. */
    public List<Port> ports(Context context) {
        return port == null ? context.ports() : List.of(context.port(port));
    }
}
