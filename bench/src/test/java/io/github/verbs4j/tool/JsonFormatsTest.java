package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's samples follow the tool. Those of a version are frozen: fields may be added to them, and no more. */
class JsonFormatsTest {
    @OnRig(Rig.MODEL)
    @ParameterizedTest
    @ValueSource(strings = {"send_lat", "write_bw", "devinfo", "doctor"})
    void jsonHasTheFieldsOfItsSamples(String command) throws Exception {
        String line = command + (command.contains("_") ? " -n 10 --verify --json" : " --json -d mlx5_0");
        JsonObject actual = (command.contains("_") ? Invocation.both(line, line).client() : Invocation.of(line)).json();
        JsonObject sample = read("docs/samples/" + command + ".json");
        assertKeeps(actual, sample);
        assertKeeps(sample, actual);
        assertKeeps(actual, read("docs/samples/v1/" + command + ".json"));
    }

    @Test
    @OnRig(Rig.MODEL)
    void selftestHasTheFieldsOfItsSample() throws IOException {
        JsonObject actual = Invocation.of("selftest --json").json();
        assertKeeps(actual, read("docs/samples/selftest.json"));
        assertKeeps(read("docs/samples/selftest.json"), actual);
    }

    @Test
    @OnRig(Rig.MODEL)
    void fieldsThatAreElsewhereNullKeepTheirTypes() throws Exception {
        String line = "atomic_bw -D 1 --json";
        assertKeeps(Invocation.both(line, line).client().json(), read("docs/samples/v1/atomic_bw.json"));
    }

    @Test
    @Tag("benchmarks")
    void overheadKeepsItsFieldsAndCases() throws IOException {
        JsonObject actual = read("bench/target/overhead.json");
        JsonObject sample = read("docs/samples/v1/overhead.json");
        assertKeeps(actual, sample);
        assertThat(cases(actual)).containsAll(cases(sample));
    }

    @Test
    @Tag("benchmarks")
    void overheadSetsEachCaseBesideItsBaseline() throws IOException {
        JsonObject actual = read("bench/target/overhead.json");
        assertThat(cases(actual))
                .extracting(JsonElement::getAsString)
                .doesNotHaveDuplicates()
                .contains("direct-worker-write-1", "worker-receive-16", "direct-stream-64", "netty-paced")
                .contains("nio-busy", "nio-fallback", "srd-send-16");
        assertThat(actual.getAsJsonArray("cases"))
                .extracting(JsonElement::getAsJsonObject)
                .allSatisfy(row -> {
                    // A quick run has one round, whose ratio is the quotient of the two figures.
                    double quotient = row.get("javaNanos").getAsDouble()
                            / row.get("cNanos").getAsDouble();
                    assertThat(row.get("ratio").getAsDouble()).isCloseTo(quotient, within(0.001 + quotient / 100));
                    assertThat(row.keySet()).contains("javaNanosSpread", "cNanosSpread", "ratioSpread");
                    if (row.get("name").getAsString().startsWith("netty-")) {
                        assertThat(row.get("baseline").getAsString()).isIn("nio", "epoll");
                        assertThat(row.keySet()).contains("cBytesPerMessage");
                    }
                });
    }

    private static void assertKeeps(JsonObject actual, JsonObject sample) {
        assertThat(fields("", actual).toList()).containsAll(fields("", sample).toList());
        assertThat(actual.get("format")).isEqualTo(sample.get("format"));
        assertThat(actual.get("version")).isEqualTo(sample.get("version"));
    }

    private static List<JsonElement> cases(JsonObject overhead) {
        return overhead.getAsJsonArray("cases").asList().stream()
                .map(row -> row.getAsJsonObject().get("name"))
                .toList();
    }

    private static JsonObject read(String file) throws IOException {
        return JsonParser.parseString(Files.readString(Rig.root().resolve(file)))
                .getAsJsonObject();
    }

    /** A null counts as text, since whether a finding has a fix depends on the host. */
    private static Stream<String> fields(String path, JsonElement element) {
        return switch (element) {
            case JsonObject object ->
                object.keySet().stream().flatMap(key -> fields(path + "." + key, object.get(key)));
            case JsonArray array -> array.asList().stream().flatMap(item -> fields(path + "[]", item));
            case JsonPrimitive value
            when !value.isString() -> Stream.of(path + (value.isNumber() ? " number" : " flag"));
            default -> Stream.of(path);
        };
    }
}
