package io.github.verbs4j.tool.selftest;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Port;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.cli.Release;
import io.github.verbs4j.tool.devinfo.Description;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A selftest as JSON that is fit to attach to a bug: versions, limits and outcomes, and nothing that names a host. */
final class SelftestReport {
    private SelftestReport() {}

    static JsonObject of(Context context, Port port, List<Outcome> outcomes, boolean passed) {
        JsonObject document = JsonDocument.begin("selftest", 1);
        document.addProperty("passed", passed);
        document.add("versions", versions());
        JsonObject device = Description.anonymous(context, port);
        device.addProperty("hca_id", Redaction.of(context.device().name()));
        document.add("device", device);
        document.addProperty(
                "why_no_direct_path",
                DataPath.DIRECT.whyUnavailable(context).map(Redaction::of).orElse(null));
        document.add("checks", JsonDocument.array(outcomes, SelftestReport::check));
        return document;
    }

    private static JsonObject versions() {
        JsonObject versions = new JsonObject();
        versions.addProperty("verbs4j", Release.version());
        // Not the whole version: that of a JDK built at home has its builder's name.
        versions.addProperty("java", System.getProperty("java.version"));
        versions.addProperty("kernel", System.getProperty("os.version"));
        versions.addProperty("architecture", System.getProperty("os.arch"));
        versions.add("libraries", libraries());
        return versions;
    }

    /** rdma-core has no call that gives its version, but puts it in the names of its files. */
    private static JsonArray libraries() {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
            return JsonDocument.array(
                    mappings.map(line -> line.substring(line.lastIndexOf('/') + 1))
                            .filter(name -> name.matches("lib(ibverbs|rdmacm|mlx5)\\.so[.\\d]*"))
                            .distinct()
                            .sorted()
                            .toList(),
                    JsonPrimitive::new);
        } catch (IOException noProc) {
            return new JsonArray();
        }
    }

    private static JsonObject check(Outcome outcome) {
        JsonObject check = new JsonObject();
        check.addProperty("name", outcome.check());
        check.addProperty("data_path", outcome.path().name());
        check.addProperty("status", outcome.status().name());
        check.addProperty("detail", outcome.detail());
        return check;
    }
}
