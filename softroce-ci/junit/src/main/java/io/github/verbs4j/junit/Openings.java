package io.github.verbs4j.junit;

import io.github.verbs4j.Context;
import io.github.verbs4j.internal.tracking.Roots;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The contexts and connection managers that the tests of a class have opened. One test may open what the next ones
 * share, so they are leaks only if they outlive the class. They are left open, since another class may use them yet.
 */
@SuppressWarnings("deprecation")
final class Openings implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    private record Opening(Roots.Root root, ExtensionContext test) {
        @Override
        public String toString() {
            List<AutoCloseable> holdings = root.holdings().get();
            return (root.owner() instanceof Context ? "a context of " : "") + root.owner() + ", opened in "
                    + test.getDisplayName() + (holdings.isEmpty() ? "" : ", with " + holdings);
        }
    }

    private final ExtensionContext testClass;
    private final Queue<Opening> openings = new ConcurrentLinkedQueue<>();

    Openings(ExtensionContext testClass) {
        this.testClass = testClass;
    }

    /** Call it on the thread that is opening. What a class's initialiser opens is meant to last as long as the JVM. */
    void add(Roots.Root root, ExtensionContext test) {
        boolean inInitialiser = StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("<clinit>")));
        if (!inInitialiser) {
            openings.removeIf(opening -> !opening.root().open().getAsBoolean());
            openings.add(new Opening(root, test));
        }
    }

    @Override
    public void close() {
        List<String> failing = new ArrayList<>();
        List<String> tolerated = new ArrayList<>();
        for (Opening opening : openings) {
            if (opening.root().open().getAsBoolean() && Leaks.matter(opening.test())) {
                (Leaks.fail(opening.test()) ? failing : tolerated).add(opening.toString());
            }
        }
        Leaks.report(tolerated, false, testClass);
        Leaks.report(failing, true, testClass);
    }
}
