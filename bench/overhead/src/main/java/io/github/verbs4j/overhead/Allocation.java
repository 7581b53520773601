package io.github.verbs4j.overhead;

import com.sun.management.ThreadMXBean;
import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionField;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.UdQueuePair;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.Stream;

/**
 * Prints what each case allocates for a message, once all of them and other kinds of queue have been through the same
 * code, on both data paths.
 */
final class Allocation {
    private Allocation() {}

    /** Its arguments are how many cycles to count, and the cases. */
    static void main(String[] arguments) {
        int cycles = Integer.parseInt(arguments[0]);
        List<Case> cases = Stream.of(arguments).skip(1).map(Case::named).toList();
        CaseTimer.runAndHalt(() -> measure(cases, cycles));
    }

    private static void measure(List<Case> cases, int cycles) {
        List<Case> together = cases.stream()
                .filter(measured -> measured.task().kind == Task.Kind.QUEUES)
                .toList();
        List<OtherKinds> others = together.stream()
                .filter(measured -> !measured.task().isOnEfa())
                .map(Case::isDirect)
                .distinct()
                .map(direct -> Card.onPath(direct, OtherKinds::new))
                .toList();
        measure(together, others, cycles);
        // These make the model carry out all that is posted, which would upset any other workload.
        for (Case alone : cases) {
            if (!together.contains(alone)) {
                // Stepped cycles have few messages, so it takes more of them to get the code compiled.
                measure(List.of(alone), List.of(), alone.task().kind == Task.Kind.STEPPED ? 20 * cycles : cycles);
            }
        }
    }

    private static void measure(List<Case> cases, List<OtherKinds> others, int cycles) {
        List<Workload> workloads = cases.stream().map(Case::open).toList();
        for (int cycle = 0; cycle < cycles; cycle++) {
            workloads.forEach(workload -> run(workload, 1));
            others.forEach(workload -> run(workload, 1));
        }
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (int i = 0; i < cases.size(); i++) {
            long before = threads.getTotalThreadAllocatedBytes();
            long messages = run(workloads.get(i), cycles);
            double bytes = (double) (threads.getTotalThreadAllocatedBytes() - before);
            System.out.println(cases.get(i).name() + " " + bytes / messages);
        }
    }

    /** Returns how many messages it finished. */
    private static long run(Workload workload, int cycles) {
        long messages = 0;
        for (int cycle = 0; cycle < cycles; cycle++) {
            workload.complete();
            workload.run();
            messages += workload.messages();
        }
        return messages;
    }

    /** Datagrams, on an extended completion queue. */
    private static final class OtherKinds implements Workload {
        private final ProtectionDomain domain = Card.open();
        private final MemoryRegion region = domain.allocate(SIZE, Access.LOCAL_WRITE);
        private final CompletionQueue completions = domain.context()
                .completionQueue(MESSAGES)
                .extended(CompletionField.TIMESTAMP)
                .create();
        private final UdQueuePair datagrams =
                domain.udQueuePair().completions(completions).create();
        private final Destination self = datagrams.createDestination(datagrams.localAddress());
        private final long queue = Card.queue(datagrams.number());

        @Override
        public void complete() {
            Card.completeSends(queue);
            Card.completeReceives(queue, BATCH);
        }

        @Override
        public void run() {
            completions.poll(Completion::timestamp, BATCH);
            completions.poll(Completion::requireSuccess, BATCH);
            for (int id = 0; id < BATCH; id++) {
                datagrams.receive(id, region, 0, SIZE);
                datagrams.send(id, region, 0, SIZE, self);
            }
        }
    }
}
