package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** Serves the completion queues of three queue pairs from one thread. Its argument is a device. */
public final class ManyQueues {
    private ManyQueues() {}

    public static void main(String[] arguments) throws InterruptedException, TimeoutException {
        try (Context context = Verbs.open(arguments[0])) {
            ProtectionDomain domain = context.createProtectionDomain();
            List<RcQueuePair> pairs = new ArrayList<>();

            CompletionChannel channel = context.createCompletionChannel();
            for (String name : List.of("red", "green", "blue")) {
                CompletionQueue queue =
                        context.completionQueue(128).channel(channel).create();
                RcQueuePair pair = domain.rcQueuePair().sendCompletions(queue).create();
                pair.attach(name);
                pairs.add(pair);
            }

            MemoryRegion region = domain.allocate(16, Access.REMOTE_WRITE);
            for (RcQueuePair pair : pairs) {
                pair.connect(pair.localAddress());
                pair.write(pairs.indexOf(pair), region, 0, 8, region.remoteBuffer(), 8);
            }

            for (int left = pairs.size(); left > 0; ) {
                int handled = channel.await(ManyQueues::print, 16, Duration.ofSeconds(30));
                if (handled == 0) {
                    throw new TimeoutException(left + " writes have not completed");
                }
                left -= handled;
            }
        }
    }

    private static void print(Completion done) {
        System.out.println(done.attachment() + ": " + done.operation() + " " + done.id() + " " + done.status());
    }
}
