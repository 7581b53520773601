package io.github.verbs4j.tool.cli;

import static java.util.Objects.requireNonNullElse;

/** Which release of the tool this is. */
public final class Release {
    private Release() {}

    public static String version() {
        return requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "unpackaged");
    }
}
