package io.github.verbs4j.address;

/**
 * What one end offers in enhanced connection establishment: {@code struct ibv_ece}. By it two adapters of one maker
 * agree on features beyond the standard, such as selective repeat or a kind of congestion control.
 *
 * @param vendorId the maker
 * @param options a bit for each feature, as that maker defines them
 */
public record Ece(int vendorId, int options) {
    /** The offer of a device that has no such features. */
    public static final Ece NONE = new Ece(0, 0);
}
