package io.github.verbs4j.tool.cli;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.stream.Stream;

/** What the kernel allows this process. */
public final class ThisProcess {
    public static final long UNLIMITED = Long.MAX_VALUE;

    private ThisProcess() {}

    /** In bytes, or {@link #UNLIMITED}. */
    public static long lockedMemoryLimit() {
        String limit = field("limits", "Max locked memory");
        return limit.equals("unlimited") ? UNLIMITED : Long.parseLong(limit);
    }

    public static boolean has(int capability) {
        return ((HexFormat.fromHexDigitsToLong(field("status", "CapEff:")) >>> capability) & 1) != 0;
    }

    /** The first word after a label in a file of /proc/self. */
    private static String field(String file, String label) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self", file), StandardCharsets.ISO_8859_1)) {
            return lines.filter(line -> line.startsWith(label))
                    .map(line -> line.substring(label.length()).strip().replaceFirst("\\s.*", ""))
                    .findFirst()
                    .orElseThrow(() -> new Failure("/proc/self/" + file + " has no " + label));
        } catch (IOException e) {
            throw new Failure("/proc/self/" + file + " cannot be read. Mount /proc.", e);
        }
    }
}
