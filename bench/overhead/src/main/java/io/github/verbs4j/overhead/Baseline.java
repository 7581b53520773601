package io.github.verbs4j.overhead;

/** Another way to do a {@link Task}, beside which verbs4j is timed. */
enum Baseline {
    LIBIBVERBS(Column.MAIN, (programs, task) -> programs.c("baseline", task.label(), "VERBS")),
    /** With a thread domain and a single-threaded completion queue, and so with no lock. */
    THREAD_DOMAIN(Column.THREAD_DOMAIN, (programs, task) -> programs.c("baseline", task.label(), "THREAD_DOMAIN")),
    /** C that writes mlx5's rings, with no check. */
    RINGS(Column.RINGS, (programs, task) -> programs.c("baseline", task.label(), "RINGS")),
    /** Zcopy puts on UCX's rc_mlx5, which also writes the rings itself. */
    UCX(Column.UCX, (programs, task) -> programs.c("ucx", task.label())),
    /** The rsockets of rdma-core for streams, and reads that are posted by hand for blocks. */
    LIBRDMACM(Column.MAIN, (programs, task) -> programs.c("transports", task.label())),
    LIBEFA(Column.MAIN, (programs, _) -> Programs.onEfa(programs.c("srd"))),
    BARE_CALLS(Column.BARE_CALLS, (programs, task) -> programs.timed("bare-" + task.label())),
    NIO(Column.MAIN, (programs, task) -> Programs.withoutModel(programs.timed("nio-" + task.label()))),
    EPOLL(Column.MAIN, (programs, task) -> Programs.withoutModel(programs.timed("epoll-" + task.label()))),
    JDK(Column.MAIN, (programs, task) -> Programs.withoutModel(programs.timed("jdk-" + task.label())));

    /** Where the table and the JSON show a baseline. Of a task's several in one column, they show the fastest. */
    enum Column {
        /** What the ratios are over. */
        MAIN("baseline", "cNanos"),
        THREAD_DOMAIN("C, thread domain", "cThreadDomainNanos"),
        RINGS("C, rings", "cRingsNanos"),
        UCX("UCX", "ucxNanos"),
        BARE_CALLS("bare calls", "bareCallsNanos");

        final String heading;
        final String field;

        Column(String heading, String field) {
            this.heading = heading;
            this.field = field;
        }
    }

    /** Gives a program that a {@link Contender} can run. */
    interface Launcher {
        ProcessBuilder program(Programs programs, Task task);
    }

    final Column column;

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
    final Launcher launcher;

    Baseline(Column column, Launcher launcher) {
        this.column = column;
        this.launcher = launcher;
    }
}
