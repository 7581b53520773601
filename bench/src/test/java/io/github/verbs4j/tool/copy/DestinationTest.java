package io.github.verbs4j.tool.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Program;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DestinationTest {
    @TempDir
    Path folder;

    private void write(String name, String text, String octalMode) throws IOException {
        try (Destination destination = new Destination(folder.resolve(name))) {
            destination.file().write(ByteBuffer.wrap(text.getBytes(UTF_8)));
            destination.commit(Integer.parseInt(octalMode, 8));
        }
    }

    private String shell(String script) throws Exception {
        return Program.shell("cd " + folder + "; " + script).strip();
    }

    @ParameterizedTest
    @ValueSource(strings = {"600", "644", "777", "4755"})
    void newFileGetsTheModeThatCpGives(String mode) throws Exception {
        shell("touch source; chmod " + mode + " source; cp source by-cp");
        write("copy", "new", mode);
        assertThat(shell("stat -c %a copy")).isEqualTo(shell("stat -c %a by-cp"));
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("source", "by-cp", "copy");
    }

    @Test
    void targetBehindALinkKeepsItsModeAndItsReadersKeepTheOldContents() throws Exception {
        shell("printf old >real; chmod 660 real; ln -s real link");
        try (InputStream reader = Files.newInputStream(folder.resolve("real"))) {
            write("link", "new", "644");
            assertThat(reader).hasContent("old");
        }
        assertThat(folder.resolve("link")).isSymbolicLink();
        assertThat(folder.resolve("real")).hasContent("new");
        assertThat(shell("stat -c %a real")).isEqualTo("660");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "n", "new and longer"})
    void everyHardLinkGetsTheNewContents(String text) throws Exception {
        shell("printf old >one; ln one other");
        write("one", text, "644");
        assertThat(Files.readString(folder.resolve("other"))).isEqualTo(text);
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("one", "other");
    }

    @Test
    void targetKeepsItsAccessList() throws Exception {
        Path target = Files.writeString(folder.resolve("target"), "old");
        AccessLists.set(target, 0);
        Map<String, ByteBuffer> before = FileCalls.extendedAttributes(target);
        write("target", "new", "644");
        assertThat(target).hasContent("new");
        assertThat(FileCalls.extendedAttributes(target)).isNotEmpty().isEqualTo(before);
    }

    @Test
    void linkToNothingIsRefused() throws Exception {
        shell("ln -s absent link");
        assertThatThrownBy(() -> write("link", "new", "644")).hasMessageContaining("link to nothing");
        assertThat(folder.resolve("link")).isSymbolicLink();
    }

    @Test
    void unfinishedCopyIsPrivateAndIsRemoved() throws Exception {
        try (Destination _ = new Destination(folder.resolve("copy"));
                Stream<Path> files = Files.list(folder)) {
            assertThat(Files.getPosixFilePermissions(files.findAny().orElseThrow()))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        }
        assertThat(folder).isEmptyDirectory();
    }
}
