package io.github.verbs4j.testing;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;

/** Where the tests that need a device are running. */
public enum Rig {
    /** The mlx5 model. */
    MODEL,
    /** Soft-RoCE in the VM, where a test is root and may change the network. */
    VM,
    /** The host's own device. */
    HOST;

    public static Rig current() {
        return switch (System.getenv().getOrDefault("VERBS4J_RIG", "")) {
            case "model" -> MODEL;
            case "vm" -> VM;
            default -> HOST;
        };
    }

    public static String deviceName() {
        return switch (current()) {
            case MODEL ->
                switch (Fabric.current()) {
                    case USUAL -> "mlx5_0";
                    case INFINIBAND -> "mlx5_1";
                    case EFA -> "efa_0";
                };
            case VM -> "rxe0";
            case HOST -> requireNonNull(System.getenv("VERBS4J_DEVICE"), "VERBS4J_DEVICE names the device to test on");
        };
    }

    /** Whether this is the one VM of the matrix that has siw and runs the slow tests. */
    public static boolean isMainVm() {
        return current() == VM && Files.exists(Path.of("/sys/class/infiniband/siw0"));
    }

    /** Whether this is {@code scripts/test all}, which has time for every combination of a slow test's arguments. */
    public static boolean isThorough() {
        return Boolean.getBoolean("verbs4j.thorough");
    }

    /** The top of the checkout. */
    public static Path root() {
        return Path.of(System.getProperty("verbs4j.root"));
    }
}
