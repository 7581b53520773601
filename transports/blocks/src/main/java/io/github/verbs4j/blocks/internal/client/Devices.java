package io.github.verbs4j.blocks.internal.client;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.internal.support.Failures;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A client's {@link LocalDevice}, which is opened again when it has been reset. Any thread may use it. */
final class Devices implements AutoCloseable {
    private final ClientSettings settings;

    /** The devices from before a reset, which stay open while the caller has blocks or regions there. */
    private final List<LocalDevice> former = new CopyOnWriteArrayList<>();

    private volatile LocalDevice current;

    /** It takes over the device. */
    Devices(LocalDevice first, ClientSettings settings) {
        this.settings = settings;
        current = first;
    }

    LocalDevice current() {
        return current;
    }

    /** Whether the caller has closed the client's domain or context. */
    boolean isDomainClosed() {
        LocalDevice device = current;
        return !device.hasFailed() && !device.group.isOpen();
    }

    /** If the device has failed, opens the one that now reaches {@code server}. */
    synchronized void recover(InetSocketAddress server, CmOptions options) throws InterruptedException {
        LocalDevice old = current;
        if (old.hasFailed()) {
            if (!former.contains(old)) {
                former.add(old);
            }
            current = LocalDevice.open(server, options, settings);
        }
    }

    /** Closes what is left from before a reset, unless the caller still uses it. */
    void closeUnused() {
        if (former.isEmpty()) {
            return;
        }
        for (LocalDevice old : former) {
            if (!old.isInUse()) {
                old.close();
            }
        }
        former.removeIf(LocalDevice::isClosed);
    }

    @Override
    public void close() {
        Failures failures = new Failures();
        failures.run(current::close);
        former.forEach(old -> failures.run(old::close));
        failures.throwIfAny();
    }
}
