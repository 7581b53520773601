package io.github.verbs4j;

/** What the requests of a batch name, without the repeats that follow each other. */
@SuppressWarnings("ReferenceEquality")
final class UsedLoans {
    private final Loan[] loans;
    private int count;

    UsedLoans(int capacity) {
        loans = new Loan[capacity];
    }

    void add(Loan loan) {
        if (count > 0 && loans[count - 1] == loan) {
            return;
        }
        // Batches tend to name what they named last time, and a store of a reference costs a barrier of the collector.
        if (loans[count] != loan) {
            loans[count] = loan;
        }
        count++;
    }

    void requireLentTo(ProtectionDomain domain) {
        for (int i = 0; i < count; i++) {
            loans[i].requireLentTo(domain);
        }
    }

    void clear() {
        count = 0;
    }
}
