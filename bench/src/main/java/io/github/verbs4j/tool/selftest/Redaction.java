package io.github.verbs4j.tool.selftest;

import java.util.regex.Pattern;

/** Takes out of a message whatever identifies a host, so that a report can be published. */
final class Redaction {
    private static final Pattern ADDRESS = Pattern.compile(String.join(
            "|",
            // IPv6, GIDs, GUIDs and MACs, then IPv4. Java prints a host's name and a slash before either.
            "(?:[\\w.-]*/)?\\[?(?:\\p{XDigit}{0,4}:){2,}[\\p{XDigit}.]*\\p{XDigit}(?:%\\w+)?]?(?::\\d+)?",
            "(?:[\\w.-]*/)?\\d{1,3}(?:\\.\\d{1,3}){3}(?::\\d+)?",
            "(?<=LID )\\d+",
            // udev can name a device after its GUID or MAC, as in rocex0002c90300a1b2c3.
            "(?<=x)\\p{XDigit}{12,16}\\b"));

    private Redaction() {}

    static String of(String text) {
        return ADDRESS.matcher(text).replaceAll("<address>");
    }
}
