package io.github.verbs4j.tool.selftest;

import java.util.concurrent.TimeoutException;

/** One feature to try. Its name is a part of the report's format. */
record Check(String name, Trial trial) {
    interface Trial {
        /** Returns what was seen to work. Throws {@link NotOffered}, or anything else for a failure. */
        String run(Testbed testbed) throws InterruptedException, TimeoutException;
    }
}
