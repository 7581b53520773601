package io.github.verbs4j.internal;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Sizes;

/** Turns the result of a native call into an exception that says what to do next. */
public final class Errors {
    private Errors() {}

    /** Returns {@code result} unless it is a negated errno. */
    public static long check(long result, String verb, Object subject) {
        if (result < 0) {
            throw failure(result, verb, subject);
        }
        return result;
    }

    /** As {@link #check}, but takes the removal of the device, which destroys everything on it, for success. */
    public static void checkDestroyed(int result, String verb, Object subject) {
        if (!Errno.EIO.is(result)) {
            check(result, verb, subject);
        }
    }

    public static VerbsException failure(long result, String verb, Object subject) {
        return failure(result, verb, subject, usualCause(result));
    }

    public static VerbsException failure(long result, String verb, Object subject, String cause) {
        int errno = (int) -result;
        String message = verb + " on " + subject + " failed with " + Errno.nameOf(errno) + ": " + cause;
        return isUnsupported(result)
                ? new UnsupportedVerbException(verb, message)
                : new VerbsException(verb, errno, message);
    }

    public static UnsupportedVerbException lacks(Object device, String feature, String verb) {
        return new UnsupportedVerbException(verb, device + " does not support " + feature + " (" + verb + ").");
    }

    public static boolean isUnsupported(long result) {
        return Errno.EOPNOTSUPP.is(result) || Errno.ENOSYS.is(result) || Errno.EPROTONOSUPPORT.is(result);
    }

    public static String usualCause(long result) {
        if (isUnsupported(result)) {
            return "the device does not support it.";
        }
        if (Errno.EIO.is(result)) {
            return "the device has failed or been removed. Close its context and open it again.";
        }
        if (Errno.EMFILE.is(result) || Errno.ENFILE.is(result)) {
            return "too many files are open. Raise the limit with `ulimit -n`.";
        }
        if (Errno.ENOMEM.is(result)) {
            return MappingLimit.blame().orElseGet(Errors::outOfResources);
        }
        return Libc.describe((int) -result) + ".";
    }

    /** What to add to the cause if making a queue failed, and its completion queue may be {@code shared}. */
    public static String sharingHint(long result, boolean shared) {
        return Errno.EINVAL.is(result) && shared
                ? " Some adapters, such as MANA, bind a completion queue to one queue. "
                        + "Leave it out, and each gets its own."
                : "";
    }

    private static String outOfResources() {
        long limit = Libc.lockedMemoryLimit();
        return "the device or the host is out of resources."
                + (limit < 0
                        ? ""
                        : " Queues count against the locked-memory limit of " + Sizes.format(limit)
                                + " (`ulimit -l`).");
    }
}
