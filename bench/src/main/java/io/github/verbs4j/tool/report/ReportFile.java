package io.github.verbs4j.tool.report;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that a flag names for a report. */
public final class ReportFile {
    private ReportFile() {}

    /** Refuses a file that could not be written, before the test has been run for nothing. */
    public static void check(String flag, Path file) {
        Path existing = Files.exists(file) ? file : file.toAbsolutePath().getParent();
        BadUsage.unless(
                existing != null && Files.isWritable(existing) && !Files.isDirectory(file),
                flag + " cannot write to " + file + ". Name a file in a folder that exists.");
    }

    public static void write(Path file, String text) {
        try {
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new Failure("The report could not be written to " + file + ": " + e.getMessage(), e);
        }
    }
}
