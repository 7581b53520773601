package io.github.verbs4j.checks;

import static java.util.stream.Collectors.joining;

import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The commit that config/last-release names, unpacked in a folder. */
record LastRelease(Path checkout) {
    /** The libraries of others that the outside project and verbs4j are compiled with. */
    private static final String NEEDED =
            ".*/(slf4j-api|jspecify|junit-jupiter-(api|params)|junit-platform-commons|opentest4j|apiguardian)-[^/]*";

    /** A shallow clone lacks the commit, and then it is fetched from where that was cloned. */
    static LastRelease unpack(Path folder) throws IOException, InterruptedException {
        Workshop.shell(Rig.root(), """
                commit=$(<config/last-release) from=$PWD
                git cat-file -e "$commit" 2>/dev/null || from=$(git remote get-url origin)
                git init --quiet "$1"
                git -C "$1" fetch --quiet --depth=1 "$from" "$commit"
                git -C "$1" -c advice.detachedHead=false checkout --quiet FETCH_HEAD
                """, folder);
        return new LastRelease(folder);
    }

    Path outsideProject() {
        return checkout.resolve("examples/outside");
    }

    /** Compiles the release's libraries, in a fraction of the time that Maven takes. Returns their class path. */
    String compileLibraries() throws IOException, InterruptedException {
        Workshop.shell(checkout, """
                find {bindings,core,rss,softroce-ci/junit}/src -name '*.java' ! -name module-info.java \
                  ! -path '*/test/*' >sources
                javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn -proc:none -cp "$1" -d classes @sources
                """, librariesOfOthers());
        return checkout.resolve("classes").toString();
    }

    /** Compiles the outside project and its tests against a class path of verbs4j's, to where Maven would. */
    void compileOutsideProject(String verbs4j, Path target) throws IOException, InterruptedException {
        Files.createDirectories(target);
        Workshop.shell(outsideProject(), """
                compile() {
                  find "src/$1" -name '*.java' ! -name module-info.java -print0 |
                    xargs -0 javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -proc:none -cp "$2" -d "$3"
                }
                compile main "$1" "$2/classes"
                compile test "$1:$2/classes" "$2/test-classes"
                """, verbs4j + ":" + librariesOfOthers(), target);
    }

    /** Adds the outside project's descriptor to the classes in {@code target}. It holds only names of modules. */
    void compileDescriptor(String modulePath, Path target) throws IOException, InterruptedException {
        Workshop.shell(outsideProject(), """
                javac -proc:none -p "$1" -d "$2/classes" src/main/java/module-info.java
                """, modulePath + ":" + librariesOfOthers(), target);
    }

    private static String librariesOfOthers() {
        return Stream.of(System.getProperty("java.class.path").split(":"))
                .filter(jar -> jar.matches(NEEDED))
                .collect(joining(":"));
    }
}
