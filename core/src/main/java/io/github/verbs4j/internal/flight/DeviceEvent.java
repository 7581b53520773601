package io.github.verbs4j.internal.flight;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

@Name("verbs4j.AsyncEvent")
@Label("Asynchronous Event")
@Description("What happened to a queue, a port or a device outside any request")
@Category("RDMA")
@StackTrace(false)
final class DeviceEvent extends Event {
    @Label("Kind")
    @Nullable
    String kind;

    @Label("Device")
    @Nullable
    String device;

    @Label("Resource")
    @Nullable
    String resource;

    @Label("Port")
    int port;

    static void record(Object kind, Object device, Object resource, int port) {
        DeviceEvent event = new DeviceEvent();
        if (event.shouldCommit()) {
            event.kind = kind.toString();
            event.device = device.toString();
            event.resource = resource.toString();
            event.port = port;
            event.commit();
        }
    }
}
