package io.github.verbs4j.internal.waiting;

/** A user's descriptor, such as an epoll instance, that ends a sleep when it is readable. It is never read here. */
final class ForeignDescriptor implements Source, AutoCloseable {
    private final int descriptor;
    private final Runnable wake;
    private final Watch watch;

    ForeignDescriptor(int descriptor, Runnable wake) {
        this.descriptor = descriptor;
        this.wake = wake;
        watch = new Watch(descriptor, wake);
    }

    @Override
    public int descriptor() {
        return descriptor;
    }

    @Override
    public long token() {
        return watch.token;
    }

    @Override
    public void deliver() {
        wake.run();
    }

    @Override
    public void leaveToWatcher() {
        watch.start();
    }

    @Override
    public void close() {
        watch.close();
    }
}
