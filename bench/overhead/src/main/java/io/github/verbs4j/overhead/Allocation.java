package io.github.verbs4j.overhead;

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
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Prints what each case allocates for a message, once all of them and other kinds of queue have been through the same
 * code, on both data paths.
 */
final class Allocation {
    private Allocation() {}

    static void main(String[] arguments) {
        int rounds = Integer.parseInt(arguments[0]);
        Map<Boolean, List<Case>> cases = Stream.of(arguments)
                .skip(1)
                .map(Case::named)
                .collect(Collectors.partitioningBy(
                        measured -> measured.workload().equals("wake-1") || measured.isTransport()));
        List<OtherKinds> others = cases.getOrDefault(false, List.of()).stream()
                .map(Case::direct)
                .distinct()
                .map(direct -> Card.onPath(direct, OtherKinds::new))
                .toList();
        measure(cases.getOrDefault(false, List.of()), others, rounds);
        // These make the model carry out all that is posted, which would upset any other workload.
        cases.getOrDefault(true, List.of()).forEach(alone -> measure(List.of(alone), List.of(), rounds));
    }

    private static void measure(List<Case> cases, List<OtherKinds> others, int rounds) {
        List<Workload> workloads = cases.stream()
                .map(measured -> Workload.onPath(measured.workload(), measured.direct()))
                .toList();
        for (int round = 0; round < rounds; round++) {
            workloads.forEach(workload -> allocated(workload, 1));
            others.forEach(workload -> allocated(workload, 1));
        }
        for (int i = 0; i < cases.size(); i++) {
            double messages = (double) rounds * Workload.messagesIn(cases.get(i).workload());
            System.out.println(cases.get(i).name() + " " + allocated(workloads.get(i), rounds) / messages);
        }
    }

    private static long allocated(Workload workload, int rounds) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        // A block client does most of its work on threads of its own.
        LongSupplier soFar = workload instanceof Fetches
                ? threads::getTotalThreadAllocatedBytes
                : threads::getCurrentThreadAllocatedBytes;
        long before = soFar.getAsLong();
        for (int round = 0; round < rounds; round++) {
            workload.complete();
            workload.run();
        }
        return soFar.getAsLong() - before;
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
