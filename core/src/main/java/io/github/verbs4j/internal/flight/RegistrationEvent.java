package io.github.verbs4j.internal.flight;

import io.github.verbs4j.internal.support.Errno;
import java.util.function.LongSupplier;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import org.jspecify.annotations.Nullable;

@Name("verbs4j.Registration")
@Label("Memory Registration")
@Description("A call that registers memory with a device")
@Category("RDMA")
final class RegistrationEvent extends Event {
    @Label("Verb")
    @Nullable
    String verb;

    @Label("Device")
    @Nullable
    String device;

    @Label("Size")
    @DataAmount
    long size;

    @Label("Access")
    @Nullable
    String access;

    @Label("Failure")
    @Nullable
    String failure;

    static long around(String verb, Object device, long size, Object access, LongSupplier call) {
        RegistrationEvent event = new RegistrationEvent();
        event.begin();
        long result = call.getAsLong();
        event.end();
        if (event.shouldCommit()) {
            event.verb = verb;
            event.device = device.toString();
            event.size = size;
            event.access = access.toString();
            event.failure = result < 0 ? Errno.nameOf((int) -result) : null;
            event.commit();
        }
        return result;
    }
}
