package io.github.verbs4j.checks;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.SimpleFileServer;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** How the VM's kernels are downloaded and checked, against a small archive with a key of its own. */
@ParameterizedClass
@ValueSource(booleans = {true, false})
class DebianArchiveTest {
    private static final String MAKE_ARCHIVE = """
            mkdir -p package/DEBIAN debian/dists/test/main/binary-amd64
            echo 'a kernel' >package/vmlinuz
            printf 'Package: kernel+1\\nVersion: 1:2\\nArchitecture: amd64\\nDescription: a\\n' >package/DEBIAN/control
            chmod -R 755 package
            dpkg-deb -Zxz --build package debian/kernel.deb
            list=main/binary-amd64/Packages
            {
              cat package/DEBIAN/control
              echo "Filename: kernel.deb"
              echo "Size: $(wc -c <debian/kernel.deb)"
              echo "SHA256: $(sha256sum <debian/kernel.deb | cut -c 1-64)"
            } >debian/dists/test/$list
            export GNUPGHOME=$(mktemp -d)
            trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
            gpg --batch --passphrase '' --quick-generate-key archive ed25519 sign never
            gpg --armor --export >key.asc
            cd debian/dists/test
            xz -k $list
            {
              printf 'Codename: test\\nDate: Thu, 01 Jan 2026 00:00:00 UTC\\nComponents: main\\nSHA256:\\n'
              for file in $list $list.xz; do echo " $(sha256sum <$file | cut -c 1-64) $(wc -c <$file) $file"; done
            } | gpg --clearsign >InRelease
            rm $list
            """;
    private static final String UNPACK = """
            . "$1/host.sh"; . "$1/debian.sh"
            has_apt() { $WITH_APT; }
            debian_keys=${KEYS:-$debian_keys}
            read_index amd64 test
            unpack out "$2"
            """;

    @TempDir
    static Path original;

    @Parameter
    boolean withApt;

    @TempDir
    Path scratch;

    private HttpServer mirror;
    private String keys = original.resolve("key.asc").toString();

    @BeforeAll
    static void makeArchive() throws Exception {
        assumeTrue(Files.exists(Path.of("/usr/bin/dpkg-deb")) && Files.exists(Path.of("/usr/bin/gpg")));
        Workshop.shell(original, MAKE_ARCHIVE);
    }

    @BeforeEach
    void serveACopy() throws Exception {
        Workshop.shell(original, "cp -r debian \"$1\"", scratch);
        mirror = SimpleFileServer.createFileServer(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
                scratch,
                SimpleFileServer.OutputLevel.NONE);
        mirror.start();
    }

    @AfterEach
    void stopServing() {
        mirror.stop(0);
    }

    @Test
    void aSignedPackageIsUnpacked() throws Exception {
        Program.run(unpack("kernel+1"));
        assertThat(scratch.resolve("out/vmlinuz")).hasContent("a kernel");
    }

    @Test
    void aChangedPackageIsRefused() throws Exception {
        Files.writeString(scratch.resolve("debian/kernel.deb"), "\n\n", APPEND);
        assertRefused("kernel+1", withApt ? "could not download kernel+1" : "kernel+1 1:2 does not match the checksum");
    }

    @Test
    void aChangedListIsRefused() throws Exception {
        Workshop.shell(
                scratch.resolve("debian/dists/test/main/binary-amd64"),
                "xz -d Packages.xz; echo 'Priority: optional' >>Packages; xz Packages");
        assertRefused(
                "kernel+1", withApt ? "could not read a signed index" : "Packages.xz does not match the checksum");
    }

    @Test
    void aChangedReleaseIsRefused() throws Exception {
        Workshop.shell(scratch, "sed -i s/00:00:00/00:00:01/ debian/dists/test/InRelease");
        assertRefused("kernel+1", "could not read a signed index");
    }

    @Test
    void aKeyThatIsNotDebiansIsRefused() throws Exception {
        keys = "";
        assertRefused("kernel+1", "could not read a signed index");
    }

    @Test
    void aMissingPackageIsNamed() throws Exception {
        assertRefused("kernel", "has no package kernel");
    }

    private void assertRefused(String name, String message) throws Exception {
        try (Program program = Program.start(unpack(name))) {
            assertThat(program.exitStatus()).as(program::output).isEqualTo(125);
            assertThat(program.output()).contains(message);
        }
        assertThat(scratch.resolve("out/vmlinuz")).doesNotExist();
    }

    private ProcessBuilder unpack(String name) {
        Path library = Rig.root().resolve("softroce-ci/lib");
        ProcessBuilder shell =
                Workshop.command(scratch, "bash", "-euo", "pipefail", "-c", UNPACK, "bash", library, name);
        shell.environment()
                .put(
                        "VERBS4J_DEBIAN_MIRROR",
                        "http://127.0.0.1:" + mirror.getAddress().getPort() + "/");
        shell.environment().put("no_proxy", "127.0.0.1");
        shell.environment().put("WITH_APT", String.valueOf(withApt));
        shell.environment().put("KEYS", keys);
        return shell;
    }
}
