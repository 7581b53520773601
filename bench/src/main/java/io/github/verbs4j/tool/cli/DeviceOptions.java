package io.github.verbs4j.tool.cli;

import io.github.verbs4j.Context;
import io.github.verbs4j.Port;
import io.github.verbs4j.Verbs;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that choose a device and a port. */
public final class DeviceOptions {
    @Option(
            names = {"-d", "--ib-dev"},
            paramLabel = "DEVICE",
            description = "The device (default: the first with an active port).")
    private @Nullable String name;

    @Option(
            names = {"-i", "--ib-port"},
            paramLabel = "PORT",
            description = "Its port (default: the first that is active).")
    private @Nullable Integer port;

    public Optional<String> name() {
        return Optional.ofNullable(name);
    }

    public Optional<Integer> portNumber() {
        return Optional.ofNullable(port);
    }

    public Context open() {
        return name == null ? Verbs.open() : Verbs.open(name);
    }

    /** For a command that also takes the device as a bare word. */
    public Context open(@Nullable String bare) {
        BadUsage.unless(
                bare == null || name == null || name.equals(bare),
                "Name one device, not " + name + " and " + bare + ".");
        return bare == null ? open() : Verbs.open(bare);
    }

    /** The chosen port, which must be able to carry traffic. */
    public Port activePort(Context context) {
        Port chosen = port == null ? context.defaultPort() : context.port(port);
        if (!chosen.isActive()) {
            throw new Failure(chosen + " is " + chosen.state() + ". Run 'verbs4j doctor' to see how to bring it up.");
        }
        return chosen;
    }
}
