package io.github.verbs4j.tool.cli;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a number of bytes such as {@code 512}, {@code 64K} or {@code 8M}. The suffixes are powers of 1024. */
public final class ByteSize implements ITypeConverter<Integer> {
    private static final Pattern FORM =
            Pattern.compile("(\\d{1,10}|0x\\p{XDigit}{1,8})([KMG]?)", Pattern.CASE_INSENSITIVE);
    private static final List<String> SUFFIXES = List.of("", "K", "M", "G");
    private static final int LARGEST = 1 << 30;

    @Override
    public Integer convert(String text) {
        Matcher parts = FORM.matcher(text);
        if (parts.matches()) {
            long count = WholeNumber.parse(parts.group(1));
            int shift = 10 * SUFFIXES.indexOf(parts.group(2).toUpperCase(Locale.ROOT));
            if (count >= 1 && count <= LARGEST >> shift) {
                return (int) count << shift;
            }
        }
        throw new TypeConversionException("a size is like 512, 64K or 8M, from 1 to 1G, not '" + text + "'");
    }

    /** The shortest text that reads back as {@code bytes}. */
    public static String format(int bytes) {
        int power = Math.min(Integer.numberOfTrailingZeros(bytes) / 10, SUFFIXES.size() - 1);
        return (bytes >> (10 * power)) + SUFFIXES.get(power);
    }
}
