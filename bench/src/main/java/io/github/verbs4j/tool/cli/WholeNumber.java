package io.github.verbs4j.tool.cli;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a whole number in decimal or, as perftest does, in hex after {@code 0x}. */
public final class WholeNumber implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
        try {
            return Math.toIntExact(parse(text));
        } catch (NumberFormatException | ArithmeticException e) {
            throw new TypeConversionException("'" + text + "' is not a whole number below 2^31");
        }
    }

    static long parse(String text) {
        return text.regionMatches(true, 0, "0x", 0, 2) ? Long.decode(text) : Long.parseLong(text);
    }
}
