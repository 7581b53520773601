package io.github.verbs4j.checks;

import static java.util.stream.Collectors.joining;

import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The commit that config/last-release names, unpacked in a folder. */
record LastRelease(Path checkout) {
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

    /**
     * Compiles the release's libraries, in a fraction of the time that Maven takes. Then compiles the outside project
     * and its tests against them, over the classes that Maven has left. Its descriptor holds only names, and stays.
     *
     * @param classPath the outside project's, of which only the libraries of others are used
     */
    void compileOutsideProject(String classPath) throws IOException, InterruptedException {
        String others = Stream.of(classPath.split(":"))
                .filter(jar -> !jar.contains(Workshop.GROUP))
                .collect(joining(":"));
        Workshop.shell(checkout, """
                compile() {
                  find "${@:3}" -name '*.java' ! -name module-info.java -print0 | xargs -0 -s 1000000 \\
                    javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn -proc:none -cp "$1" -d "$2"
                }
                outside=examples/outside
                compile "$1" classes bindings/src/generated {bindings,core,rss,transports/*,softroce-ci/junit}/src/main
                compile "$1:classes" built/classes $outside/src/main
                compile "$1:classes:built/classes" built/test-classes $outside/src/test
                cp -r built/. $outside/target
                """, others);
    }
}
