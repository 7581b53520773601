package io.github.verbs4j.tool.devinfo;

import static java.util.stream.Collectors.joining;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.github.verbs4j.Context;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.tool.cli.DeviceSelection;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.cli.Subcommand;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Describe devices: limits, ports, GIDs, transports and RSS.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j devinfo                    every device",
            "  verbs4j devinfo mlx5_0 --json      one device, for a script"
        })
public final class DevinfoCommand extends Subcommand {
    private static final int VALUE_COLUMN = 36;

    @Mixin
    private DeviceSelection selection = new DeviceSelection();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public Integer call() {
        Verbs.whyUnavailable().ifPresent(reason -> {
            throw new Failure(reason);
        });
        JsonArray devices = JsonDocument.array(selection.devices(), this::describe);
        if (json) {
            JsonObject document = JsonDocument.begin("devinfo", 1);
            document.add("devices", devices);
            JsonDocument.print(document, out());
        } else {
            devices.forEach(each -> print(each.getAsJsonObject(), ""));
        }
        return ExitCode.OK;
    }

    private JsonObject describe(String name) {
        try (Context context = Verbs.open(name)) {
            return Description.of(context, selection.ports(context));
        }
    }

    /** The first field names the thing, and the others are indented under it. */
    private void print(JsonObject fields, String indent) {
        String current = indent;
        for (Map.Entry<String, JsonElement> field : fields.entrySet()) {
            switch (field.getKey()) {
                case "ports" ->
                    field.getValue().getAsJsonArray().forEach(it -> print(it.getAsJsonObject(), indent + "  "));
                case "gids" ->
                    field.getValue().getAsJsonArray().forEach(it -> printGid(it.getAsJsonObject(), indent + "  "));
                default -> print(current + field.getKey(), text(field.getValue()));
            }
            current = indent + "  ";
        }
    }

    private void printGid(JsonObject gid, String indent) {
        print(
                indent + "GID[" + gid.get("index") + "]",
                Stream.of("gid", "transport", "ipv4", "interface")
                        .map(gid::get)
                        .filter(part -> !part.isJsonNull())
                        .map(JsonElement::getAsString)
                        .collect(joining(", ")));
    }

    private void print(String label, String value) {
        out().println(label + ":" + " ".repeat(Math.max(1, VALUE_COLUMN - label.length())) + value);
    }

    private static String text(JsonElement value) {
        if (value instanceof JsonArray items) {
            return items.isEmpty()
                    ? "none"
                    : items.asList().stream().map(JsonElement::getAsString).collect(joining(" "));
        }
        return value.isJsonNull() ? "none" : value.getAsString();
    }
}
