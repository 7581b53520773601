package io.github.verbs4j.tool.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.measure.Atomic;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Direction;
import io.github.verbs4j.tool.measure.Extent;
import io.github.verbs4j.tool.measure.MessageKind;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Unit;
import io.github.verbs4j.tool.measure.Workload;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

class ReportTest {
    private static final String DEVICE = "<script>\"&";
    private static final Run RUN = new Run(
            new Setup(
                    new Workload(
                            Benchmark.WRITE_BW,
                            Service.RC,
                            Atomic.FETCH_AND_ADD,
                            MessageKind.PLAIN,
                            List.of(1024, 2048),
                            Extent.of(8),
                            1,
                            Direction.FORWARD,
                            false),
                    Tuning.plain(8, 0),
                    DEVICE,
                    1,
                    OptionalInt.of(0),
                    Transport.ROCE_V2,
                    1024,
                    DataPath.VERBS,
                    true,
                    false,
                    "verbs4j"),
            0,
            List.of(new Bandwidth(1024, 8, 1, 3072, 4096), new Bandwidth(2048, 8, 1, 2560, 4096)),
            0);

    @Test
    void htmlHasTheFiguresAndKeepsTextAsText() {
        assertThat(HtmlReport.of(RUN, Unit.MEGABYTES))
                .contains(
                        "&lt;script&gt;\"&amp;", "<td>2048</td><td>5.00</td><td>8.00</td>", "points='244,176 604,118'")
                .doesNotContain("<script", "src=", "href=");
    }

    @Test
    void jsonKeepsTextAsText() {
        StringWriter text = new StringWriter();
        JsonDocument.print(JsonReport.of(RUN), new PrintWriter(text));
        assertThat(JsonParser.parseString(text.toString())
                        .getAsJsonObject()
                        .get("device")
                        .getAsString())
                .isEqualTo(DEVICE);
    }
}
