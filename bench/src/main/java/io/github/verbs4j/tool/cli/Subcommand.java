package io.github.verbs4j.tool.cli;

import static java.util.Objects.requireNonNull;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A subcommand. It returns its exit status, or throws something that {@link Complaints} can put in a sentence. */
@Command(sortOptions = false, abbreviateSynopsis = true)
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    protected final CommandSpec spec() {
        return requireNonNull(spec);
    }

    protected final PrintWriter out() {
        return spec().commandLine().getOut();
    }

    protected final PrintWriter err() {
        return spec().commandLine().getErr();
    }

    /** Tells of something that the user may not expect, and that does not stop the command. */
    protected final void warn(String message) {
        err().println("verbs4j: warning: " + message);
        err().flush();
    }
}
