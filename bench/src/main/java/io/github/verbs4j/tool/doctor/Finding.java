package io.github.verbs4j.tool.doctor;

import com.google.gson.JsonObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The outcome of one check. Anything but {@code OK} comes with a fix. */
record Finding(
        String check,
        Status status,
        String detail,
        @Nullable String fix) {
    enum Status {
        OK,
        /** RDMA can work, but something will not. */
        WARNING,
        FAILED
    }

    static Finding ok(String check, String detail) {
        return new Finding(check, Status.OK, detail, null);
    }

    static Finding warning(String check, String detail, String fix) {
        return new Finding(check, Status.WARNING, detail, fix);
    }

    static Finding failed(String check, String detail, String fix) {
        return new Finding(check, Status.FAILED, detail, fix);
    }

    /** The library's messages give the cause, and then the fix. */
    static Finding failed(String check, RuntimeException problem, String otherwise) {
        List<String> parts = List.of(String.valueOf(problem.getMessage()).split("(?<=\\.) ", 2));
        return failed(check, parts.getFirst(), parts.size() > 1 ? parts.getLast() : otherwise);
    }

    boolean isFailure() {
        return status == Status.FAILED;
    }

    JsonObject toJson() {
        JsonObject json = new JsonObject();
        json.addProperty("check", check);
        json.addProperty("status", status.name());
        json.addProperty("detail", detail);
        json.addProperty("fix", fix);
        return json;
    }
}
