package io.github.verbs4j.tool.copy;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.HexFormat;

/** Stands in for setfacl, which few hosts have. */
final class AccessLists {
    private AccessLists() {}

    /** Gives the file the mode 644, and the user 1234 these permissions. */
    static void set(Path file, int permissions) {
        String list = "02000000" + "01000600ffffffff" + "0200%02x00d2040000".formatted(permissions) + "04000400ffffffff"
                + "10000400ffffffff" + "20000400ffffffff";
        Linker linker = Linker.nativeLinker();
        Object result;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment value = arena.allocateFrom(JAVA_BYTE, HexFormat.of().parseHex(list));
            result = linker.downcallHandle(
                            linker.defaultLookup().findOrThrow("setxattr"),
                            FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT))
                    .invoke(
                            arena.allocateFrom(file.toString()),
                            arena.allocateFrom("system.posix_acl_access"),
                            value,
                            value.byteSize(),
                            0);
        } catch (Throwable failure) {
            throw new AssertionError(failure);
        }
        assertThat(result).as("setxattr on " + file).isEqualTo(0);
    }
}
