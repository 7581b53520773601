package io.github.verbs4j.internal.support;

/** The errors that RDMA calls give, with Linux's generic numbers. */
public enum Errno {
    EPERM(1),
    ENOENT(2),
    EINTR(4),
    EIO(5),
    ENXIO(6),
    EBADF(9),
    EAGAIN(11),
    ENOMEM(12),
    EACCES(13),
    EFAULT(14),
    EBUSY(16),
    EEXIST(17),
    ENODEV(19),
    EINVAL(22),
    ENFILE(23),
    EMFILE(24),
    ENOSPC(28),
    ENOSYS(38),
    ENODATA(61),
    EPROTO(71),
    EOVERFLOW(75),
    EPROTONOSUPPORT(93),
    EOPNOTSUPP(95),
    EAFNOSUPPORT(97),
    EADDRINUSE(98),
    EADDRNOTAVAIL(99),
    ENETDOWN(100),
    ENETUNREACH(101),
    ECONNRESET(104),
    ETIMEDOUT(110),
    ECONNREFUSED(111),
    EHOSTUNREACH(113);

    private final int value;

    Errno(int value) {
        this.value = value;
    }

    public int value() {
        return value;
    }

    /** Whether a call's result is this error. */
    public boolean is(long result) {
        return result == -value;
    }

    public static String nameOf(int errno) {
        for (Errno known : values()) {
            if (known.value == errno) {
                return known.name();
            }
        }
        return "errno " + errno;
    }
}
