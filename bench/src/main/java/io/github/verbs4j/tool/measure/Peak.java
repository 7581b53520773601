package io.github.verbs4j.tool.measure;

/** The best rate over any stretch from a post to a later completion, which is what perftest calls the peak. */
final class Peak {
    /** Beyond this perftest reports no peak. */
    private static final int MOST_ITERATIONS = 20_000;

    private static final int MOST_MESSAGES = 1 << 20;

    private final long[] postTimes;
    private final long[] postedBefore;
    private final long[] completionTimes;
    private final long[] completedAfter;
    private int posts;
    private int completions;

    Peak(int messages) {
        postTimes = new long[messages];
        postedBefore = new long[messages];
        completionTimes = new long[messages];
        completedAfter = new long[messages];
    }

    static Peak of(Extent extent, int queuePairs, boolean wanted) {
        boolean fits = extent.limit() <= MOST_ITERATIONS && extent.limit() * queuePairs <= MOST_MESSAGES;
        return new Peak(wanted && fits ? extent.iterations() * queuePairs : 0);
    }

    void posted(long now, long before) {
        if (posts < postTimes.length) {
            postTimes[posts] = now;
            postedBefore[posts++] = before;
        }
    }

    void completed(long now, long total) {
        if (completions < completionTimes.length) {
            completionTimes[completions] = now;
            completedAfter[completions++] = total;
        }
    }

    /** Dinkelbach's method: a few linear passes, where trying every stretch would be quadratic. */
    double messagesPerSecond() {
        double rate = 0;
        for (double better = improve(rate); better > rate; better = improve(rate)) {
            rate = better;
        }
        return rate * 1e9;
    }

    /** The rate of the stretch that gets furthest ahead of {@code rate}. */
    private double improve(double rate) {
        double greatestLead = 0;
        double better = rate;
        int from = 0;
        int next = 0;
        for (int to = 0; to < completions; to++) {
            for (; next < posts && postedBefore[next] < completedAfter[to]; next++) {
                if (postedBefore[next] - postedBefore[from] < rate * (postTimes[next] - postTimes[from])) {
                    from = next;
                }
            }
            double messages = (double) (completedAfter[to] - postedBefore[from]);
            double nanos = (double) Math.max(1, completionTimes[to] - postTimes[from]);
            if (messages - rate * nanos > greatestLead) {
                greatestLead = messages - rate * nanos;
                better = messages / nanos;
            }
        }
        return better;
    }
}
