package io.github.verbs4j.tool.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServedFolderTest {
    @TempDir
    Path scratch;

    private ServedFolder folder;

    @BeforeEach
    void makeFiles() throws Exception {
        Program.shell("cd " + scratch + "\n" + """
                umask 022; chmod 700 .; mkdir served; echo outside >outside; ln -s served alias; cd served
                mkdir -m 711 unlisted; mkdir -m 700 closed; mkdir -m 705 closed-to-group
                for file in open unlisted/file closed/file closed-to-group/file owner group all-but-group; do
                  printf text >$file
                done
                chmod 600 owner; chmod 640 group; chmod 604 all-but-group
                ln -s ../open closed/link; ln -s closed/file into-closed; ln -s owner to-owner
                ln -s unlisted// folder; ln -s "$PWD/../alias/open" roundabout
                ln -s ../outside out; ln -s loop loop; ln -s /proc/self/root"$PWD/../outside" magic; mkfifo pipe
                """);
        folder = ServedFolder.of(scratch.resolve("alias"));
    }

    private String read(String name, boolean hasToken) throws IOException {
        try (Inode file = folder.find(name, hasToken)) {
            return Files.readString(file.path());
        }
    }

    private void assertAbsent(String name, boolean hasToken) {
        assertThatThrownBy(() -> read(name, hasToken))
                .isInstanceOf(Failure.class)
                .hasMessageStartingWith("There is no file");
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "/./open", "unlisted/file", "folder/file", "folder/../open", "roundabout"})
    void strangerGetsWhatEveryUserCanRead(String name) throws IOException {
        assertThat(read(name, false)).isEqualTo("text");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "owner",
                "group",
                "all-but-group",
                "closed/file",
                "closed-to-group/file",
                "closed/link",
                "closed/../open",
                "into-closed",
                "to-owner"
            })
    void theRestNeedsTheToken(String name) throws IOException {
        assertAbsent(name, false);
        assertThat(read(name, true)).isEqualTo("text");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../outside", "out", "magic", "loop", "pipe", "unlisted", "open/../open", "a\0b"})
    void notEvenTheTokenGetsWhatIsOutsideOrNoFile(String name) {
        assertAbsent(name, true);
    }

    /** If they worked, a client could tell which directories exist outside. */
    @ParameterizedTest
    @ValueSource(strings = {"../served/open", "../alias/open", "up/served/open"})
    void nameThatGoesOutsideAndComesBackIsAbsent(String name) throws IOException {
        Files.createSymbolicLink(folder.root().resolve("up"), Path.of(".."));
        assertAbsent(name, false);
        assertAbsent(name, true);
    }

    @Test
    void closedRootMakesEveryFilePrivate() throws Exception {
        Program.shell("chmod 750 " + folder.root());
        assertAbsent("open", false);
        assertThat(folder.isPublic()).isFalse();
    }

    @Test
    void accessListThatDeniesOneUserMakesAFilePrivate() throws Exception {
        AccessLists.set(folder.root().resolve("open"), Inode.READ);
        assertThat(read("open", false)).isEqualTo("text");
        AccessLists.set(folder.root().resolve("open"), 0);
        assertAbsent("open", false);
    }

    @Test
    void swappingANameForALinkNeverGivesThePrivateFile() throws Exception {
        Path root = folder.root();
        Files.writeString(root.resolve("owner"), "secret");
        AtomicBoolean done = new AtomicBoolean();
        Future<?> swaps = DeviceFixture.inBackground(() -> {
            while (!done.get()) {
                Path next = root.resolve("next");
                Files.move(
                        Files.createLink(next, root.resolve("open")),
                        root.resolve("bait"),
                        StandardCopyOption.ATOMIC_MOVE);
                Files.move(
                        Files.createSymbolicLink(next, Path.of("owner")),
                        root.resolve("bait"),
                        StandardCopyOption.ATOMIC_MOVE);
            }
            return done;
        });
        try {
            for (int given = 0; given < 50; ) {
                try {
                    assertThat(read("bait", false)).isEqualTo("text");
                    given++;
                } catch (Failure refused) {
                    assertThat(refused).hasMessageStartingWith("There is no file");
                    assertThat(swaps).isNotDone();
                }
            }
        } finally {
            done.set(true);
            DeviceFixture.result(swaps);
        }
    }
}
