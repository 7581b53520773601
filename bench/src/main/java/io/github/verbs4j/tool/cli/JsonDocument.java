package io.github.verbs4j.tool.cli;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.PrintWriter;
import java.util.Collection;
import java.util.function.Function;

/** The envelope of all JSON output. A format's version rises only when a field is removed or changes its meaning. */
public final class JsonDocument {
    private JsonDocument() {}

    public static JsonObject begin(String format, int version) {
        JsonObject document = new JsonObject();
        document.addProperty("format", "verbs4j." + format);
        document.addProperty("version", version);
        return document;
    }

    public static <T> JsonArray array(Collection<T> items, Function<T, JsonElement> convert) {
        JsonArray array = new JsonArray();
        items.forEach(item -> array.add(convert.apply(item)));
        return array;
    }

    public static void print(JsonObject document, PrintWriter out) {
        out.println(
                new GsonBuilder().setPrettyPrinting().serializeNulls().create().toJson(document));
    }
}
