package io.github.verbs4j.cm;

/**
 * The device that the kernel has bound an identifier to.
 *
 * @param pointer its {@code ibv_device}, only to compare: a device that is removed and added again gets a new one
 * @param name its name at that moment
 */
record BoundDevice(long pointer, String name) {
    /** For an identifier on the wildcard address. */
    static final BoundDevice NONE = new BoundDevice(0, "");

    @Override
    public String toString() {
        return name;
    }
}
