package io.github.verbs4j.tool.cli;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import picocli.CommandLine.TypeConversionException;

/** The name of a file, exactly as it was given. It refuses those that Java would turn into another file's. */
public record FileName(String text) {
    /** What the JVM puts in place of the bytes of an argument that it cannot decode. */
    private static final char UNDECODED = '\ufffd';

    public FileName {
        if (text.isEmpty()) {
            throw new TypeConversionException("the name is empty");
        }
        if (text.indexOf(UNDECODED) >= 0) {
            throw notInCharset(text);
        }
    }

    /** The file of this host that has the name. */
    public Path toPath() {
        try {
            Path path = Path.of(text);
            // A Path drops the slash, and would name a regular file.
            if (text.endsWith("/") && !Files.isDirectory(path)) {
                throw new TypeConversionException("'" + text + "' ends in a slash, but is not a directory");
            }
            return path;
        } catch (InvalidPathException e) {
            throw notInCharset(text);
        }
    }

    private static TypeConversionException notInCharset(String text) {
        return new TypeConversionException("'" + text + "' is not a name in this locale's character set, "
                + System.getProperty("native.encoding") + ". Set LC_ALL to a locale that fits it, such as C.UTF-8");
    }
}
