package io.github.verbs4j.tool.doctor;

import com.google.gson.JsonObject;
import io.github.verbs4j.tool.cli.DeviceSelection;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.cli.Subcommand;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Check that RDMA works on this host, and say how to fix what does not.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j doctor                    exits with 0 if any port works",
            "  verbs4j doctor mlx5_0 --json      one device, for a script"
        })
public final class DoctorCommand extends Subcommand {
    @Mixin
    private DeviceSelection selection = new DeviceSelection();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public Integer call() throws InterruptedException {
        List<Finding> findings = new ArrayList<>(HostChecks.prerequisites());
        if (!findings.getLast().isFailure()) {
            findings.addAll(HostChecks.extras());
            for (String name : selection.devices()) {
                findings.addAll(DeviceChecks.of(name, selection));
            }
        }
        boolean works = findings.stream().anyMatch(it -> it.check().equals(DeviceChecks.LOOPBACK) && !it.isFailure());
        if (json) {
            JsonObject document = JsonDocument.begin("doctor", 1);
            document.addProperty("works", works);
            document.add("findings", JsonDocument.array(findings, Finding::toJson));
            JsonDocument.print(document, out());
        } else {
            findings.forEach(this::print);
            out().println(works ? "RDMA works." : "RDMA cannot work until the failures above are fixed.");
        }
        return works ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private void print(Finding finding) {
        out().printf("%-8s %-12s %s%n", finding.status(), finding.check(), finding.detail());
        if (finding.fix() != null) {
            out().printf("%21s %s%n", "Fix:", finding.fix());
        }
    }
}
