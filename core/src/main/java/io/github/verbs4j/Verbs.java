package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Diagnosis;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.tracking.Roots;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds and opens RDMA devices. */
public final class Verbs {
    private static final String LIST = "ibv_get_device_list";

    /** Ends the opening of a device that turns out not to be the one that is looked for. */
    private static final class UnwantedDevice extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static {
        // Build tools put a test's libraries on the class path, verbs4j-junit among them, even when this is a module.
        Module module = Verbs.class.getModule();
        Module classPath = Verbs.class.getClassLoader().getUnnamedModule();
        module.addExports(Roots.class.getPackageName(), classPath);
        module.addExports(Failures.class.getPackageName(), classPath);
    }

    private Verbs() {}

    /** Why RDMA cannot be used in this process, with the fix; nothing if there is a device to open. Never throws. */
    public static Optional<String> whyUnavailable() {
        try {
            requireDevices();
            return Optional.empty();
        } catch (VerbsException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /**
     * The host's devices, perhaps none: {@code ibv_get_device_list}.
     *
     * @throws VerbsException if libibverbs cannot be used
     */
    public static List<Device> devices() {
        return withDeviceList(pointers -> {
            List<Device> devices = new ArrayList<>();
            for (long pointer : pointers) {
                devices.add(new Device(pointer));
            }
            return List.copyOf(devices);
        });
    }

    /**
     * How many bytes this process may pin, as {@code ulimit -l} has it, or nothing if that is unlimited. It does not
     * bind a process with {@code CAP_IPC_LOCK}.
     */
    public static OptionalLong lockedMemoryLimit() {
        Diagnosis.require(NativeLibrary.IBVERBS);
        long limit = Libc.lockedMemoryLimit();
        return limit < 0 ? OptionalLong.empty() : OptionalLong.of(limit);
    }

    /**
     * Opens the first device that has an active port with a GID of this network namespace. Failing that it opens the
     * first with an active port, or the first.
     */
    public static Context open() {
        List<Device> devices = requireDevices();
        Context active = openFirst(
                devices,
                List.of(
                        context -> context.defaultPort().isAddressed(),
                        context -> context.defaultPort().isActive()));
        return active != null ? active : devices.getFirst().open();
    }

    /**
     * Opens the first device that has an active port with this transport.
     *
     * @throws UnsupportedVerbException if none has, naming what is on offer
     */
    public static Context open(Transport transport) {
        requireNonNull(transport, "transport");
        Map<String, Set<Transport>> offers = new LinkedHashMap<>();
        Context found = openFirst(requireDevices(), List.of(context -> {
            Set<Transport> offered = EnumSet.noneOf(Transport.class);
            context.ports().stream().filter(Port::isActive).forEach(port -> offered.addAll(port.transports()));
            offers.put(context.device().name(), offered);
            return offered.contains(transport);
        }));
        if (found == null) {
            throw new UnsupportedVerbException(
                    "ibv_open_device", "No active port offers " + transport + ". On offer: " + offers + ".");
        }
        return found;
    }

    /** Opens a device by name, such as {@code mlx5_0}: {@code ibv_open_device}. */
    public static Context open(String name) {
        return open(requireNonNull(name, "name"), _ -> true);
    }

    /** All that can fail is a part of creating the context, since nobody could close one that is not returned. */
    private static Context open(String name, Predicate<Context> wanted) {
        return Lifetime.createRoot(lifetime -> {
            Context context = openWithin(lifetime, name);
            if (!wanted.test(context)) {
                throw new UnwantedDevice();
            }
            if (Roots.areWatched()) {
                Roots.opened(new Roots.Root(context, context::isOpen, context::subscriptions));
            }
            return context;
        });
    }

    private static Context openWithin(Lifetime lifetime, String name) {
        return withDeviceList(pointers -> {
            List<String> names = new ArrayList<>();
            for (long pointer : pointers) {
                Device device = new Device(pointer);
                if (device.name().equals(name)) {
                    return Context.open(lifetime, device, pointer);
                }
                names.add(device.name());
            }
            Diagnosis.blameDescriptors(LIST, "this host");
            throw noDevice(
                    names.isEmpty()
                            ? Diagnosis.noDevice()
                            : "There is no RDMA device named '" + name + "'. Choose one of: " + String.join(", ", names)
                                    + ".");
        });
    }

    /** The first device that meets the first wish, or else the first that meets the next. */
    private static @Nullable Context openFirst(List<Device> devices, List<Predicate<Context>> wishes) {
        RuntimeException failure = null;
        for (Predicate<Context> wanted : wishes) {
            for (Device device : devices) {
                try {
                    return open(device.name(), wanted);
                } catch (UnwantedDevice passedOver) {
                    // The next may be the one.
                } catch (RuntimeException thrown) {
                    // A device that is broken or forbidden must not hide a later one.
                    failure = Failures.join(failure, thrown);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
        return null;
    }

    private static List<Device> requireDevices() {
        List<Device> devices = devices();
        if (devices.isEmpty()) {
            throw noDevice(Diagnosis.noDevice());
        }
        return devices;
    }

    private static VerbsException noDevice(String message) {
        return new VerbsException(LIST, Errno.ENODEV.value(), message);
    }

    /** The pointers are valid only while the list is. */
    private static <T> T withDeviceList(Function<List<Long>, T> use) {
        Diagnosis.require(NativeLibrary.IBVERBS);
        long list = Ibv.getDeviceList();
        try {
            List<Long> pointers = new ArrayList<>();
            for (long entry = list; list > 0 && Memory.getLong(entry) != 0; entry += Long.BYTES) {
                pointers.add(Memory.getLong(entry));
            }
            if (pointers.isEmpty()) {
                Diagnosis.blameDescriptors(LIST, "this host");
            }
            // ENOSYS is how libibverbs says that the kernel has no RDMA.
            if (!Errno.ENOSYS.is(list)) {
                Errors.check(list, LIST, "this host");
            }
            return use.apply(pointers);
        } finally {
            if (list > 0) {
                Ibv.freeDeviceList(list);
            }
        }
    }
}
