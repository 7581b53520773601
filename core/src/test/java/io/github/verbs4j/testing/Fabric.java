package io.github.verbs4j.testing;

/** What the device under test speaks. Only the model has the last two. */
public enum Fabric {
    /** RoCE, iWARP, or whatever the host's own device is. */
    USUAL,
    INFINIBAND,
    EFA;

    public static Fabric current() {
        return switch (System.getenv().getOrDefault("MLX5_MODEL_FABRIC", "")) {
            case "infiniband" -> INFINIBAND;
            case "efa" -> EFA;
            default -> USUAL;
        };
    }
}
