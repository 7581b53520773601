package io.github.verbs4j.internal.flight;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import org.jspecify.annotations.Nullable;

@Name("verbs4j.FailedRequest")
@Label("Failed Request")
@Description("A request that the device ended with an error. Those that are flushed behind it are left out.")
@Category("RDMA")
@StackTrace(false)
final class FailedRequestEvent extends Event {
    @Label("Queue")
    @Nullable
    String queue;

    @Label("Id")
    long id;

    @Label("Operation")
    @Nullable
    String operation;

    @Label("Status")
    @Nullable
    String status;

    @Label("Vendor's Error")
    int vendorError;

    static void record(Object queue, long id, Object operation, Object status, int vendorError) {
        FailedRequestEvent event = new FailedRequestEvent();
        if (event.shouldCommit()) {
            event.queue = queue.toString();
            event.id = id;
            event.operation = operation.toString();
            event.status = status.toString();
            event.vendorError = vendorError;
            event.commit();
        }
    }
}
