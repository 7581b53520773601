package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.tool.exchange.Channel;
import io.github.verbs4j.tool.exchange.Exchange;
import io.github.verbs4j.tool.exchange.Figures;
import io.github.verbs4j.tool.exchange.Greeting;
import io.github.verbs4j.tool.exchange.Keys;
import io.github.verbs4j.tool.exchange.PeerFailure;
import io.github.verbs4j.tool.measure.Bandwidth;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.Loop;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Unit;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;
import io.github.verbs4j.tool.report.Run;
import io.github.verbs4j.tool.report.Setup;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The steps of a test after the greeting. Each of perftest's programs swaps keys a different number of times, and
 * nothing on the wire says which swap is which, so the order here is the protocol. docs/tool.md has it as a table.
 */
final class Session {
    private final Workload workload;
    private final BenchmarkEnd end;
    private final Connector connector;
    private final Exchange exchange;
    private final Exchange afterRun;
    private final Runner runner;
    private final Unit unit;
    private final boolean primes;
    private final boolean sends;

    /** Whether this end has a loop. The other kind leaves all the work to its device. */
    private final boolean active;

    private final List<Keys> local = new ArrayList<>();
    private final List<Keys> remote = new ArrayList<>();
    private long verifiedByPeer;

    /** If it {@code primes}, each size begins with a run that is not measured. */
    Session(BenchmarkEnd end, Connector connector, Exchange exchange, Runner runner, Unit unit, boolean primes) {
        this.end = end;
        this.connector = connector;
        this.exchange = exchange;
        this.runner = runner;
        this.unit = unit;
        this.primes = primes;
        workload = end.workload();
        sends = workload.verb() == Verb.SEND;
        active = workload.posts(end.isClient()) || workload.receives(end.isClient());
        afterRun = exchange.allowing(workload.longestRun(end.tuning().pace()));
    }

    void run(Setup setup, Greeting greeting) throws InterruptedException {
        connect();
        runner.reporter.begin(setup, end.inline(), local, remote);
        if (workload.extent().endless()) {
            measureEndlessly();
        } else {
            for (int size : workload.sizes()) {
                measure(size);
            }
            if (!workload.benchmark().isLatency() && !workload.isTwoSided() && !workload.duplex()) {
                reportToServer();
            }
            finish(greeting);
        }
        runner.reporter.end(new Run(setup, end.inline(), runner.results(), end.verified() + verifiedByPeer));
    }

    private void connect() throws InterruptedException {
        connector.beforeKeys(end, exchange);
        int pairs = end.pairs().size();
        for (int index = 0; index < pairs; index++) {
            local.add(connector.announce(keys(index)));
        }
        if (workload.benchmark().isLatency() && !sends) {
            exchange.swap(local.getFirst());
        }
        local.forEach(keys -> remote.add(exchange.swap(keys)));
        if (remote.stream().map(Keys::number).distinct().count() < remote.size()) {
            throw outOfStep();
        }
        for (int index = 0; index < pairs; index++) {
            Keys peer = remote.get(end.partner(index));
            connector.afterKeys(end, index, peer);
            if (workload.service() != Service.UD) {
                RemoteBuffer buffer =
                        new RemoteBuffer(peer.address(), end.exposed(index).size(), peer.key());
                end.setTarget(index, buffer, peer.xrcNumber());
            }
        }
        end.postReceives();
        if (sends) {
            barrier(exchange, 0);
        }
        for (int index = 0; index < pairs; index++) {
            barrier(exchange, index);
        }
        if (!sends) {
            barrier(exchange, 0);
        }
    }

    private Keys keys(int index) {
        QueuePairAddress address = end.address(index);
        RemoteBuffer buffer = end.exposed(index);
        return new Keys(
                address.lid(),
                end.tuning().readDepth(),
                address.number(),
                address.sequenceNumber(),
                buffer.key(),
                buffer.address(),
                Optional.of(address.gid()),
                end.xrcNumber());
    }

    /** Swaps keys that both ends know already. Any others show that the peer is at another step. */
    private void barrier(Exchange through, int index) {
        if (through.swap(local.get(index)).number() != remote.get(index).number()) {
            throw outOfStep();
        }
    }

    private static PeerFailure outOfStep() {
        return new PeerFailure("The peer has a different number of queue pairs. Give both ends the same -q.");
    }

    private Loop prepare(int size) throws InterruptedException {
        if (primes && workload.posts(end.isClient())) {
            runner.run(end.warmUpLoop(size), size);
        }
        return end.loop(size);
    }

    private void measure(int size) throws InterruptedException {
        Loop loop = prepare(size);
        if (workload.isTwoSided() || workload.duplex()) {
            barrier(afterRun, 0);
        }
        if (active) {
            runner.run(loop, size);
        }
        if (workload.verify()) {
            end.checkWrites(size, afterRun.swap(loop.postedOnEach()));
            verifiedByPeer = Math.max(0, exchange.swap(end.verified()));
        }
        if (active && workload.benchmark().isLatency()) {
            runner.report(loop.result());
        } else if (active) {
            reportBandwidth((Bandwidth) loop.result());
        }
    }

    /** A user ends the client, and for the server that is the end of the test and no failure. */
    private void measureEndlessly() throws InterruptedException {
        Loop loop = prepare(workload.largest());
        if (workload.isTwoSided()) {
            barrier(exchange, 0);
        }
        try {
            if (active) {
                runner.runEndlessly(loop, workload.largest());
            } else {
                barrier(afterRun, 0);
            }
        } catch (PeerFailure failure) {
            if (end.isClient() || !connector.channel().hasEnded()) {
                throw failure;
            }
        }
    }

    /** The swaps that follow each size of a bandwidth test. */
    private void reportBandwidth(Bandwidth own) {
        boolean all = workload.sizes().size() > 1;
        if (all && !sends && (workload.duplex() || workload.isTwoSided())) {
            barrier(afterRun, 0);
        }
        if (workload.duplex() && !(workload.isTwoSided() && workload.isTimed())) {
            Bandwidth theirs = Bandwidth.of(afterRun.swap(own.in(unit)));
            runner.report(own.plus(theirs));
            runner.reporter.split(own, theirs);
        } else {
            runner.report(own);
        }
        if (all && sends) {
            barrier(afterRun, 0);
        }
    }

    /** The server has seen nothing of the traffic, and is told the last size's figures. */
    private void reportToServer() {
        barrier(afterRun, 0);
        if (end.isClient()) {
            exchange.tell(((Bandwidth) runner.results().getLast()).in(unit));
        } else {
            runner.report(Bandwidth.of(exchange.swap(Figures.NONE)));
        }
    }

    private void finish(Greeting greeting) throws InterruptedException {
        Channel channel = connector.channel();
        if (workload.benchmark() != Benchmark.WRITE_LAT || greeting.verbs4j()) {
            barrier(afterRun, 0);
            channel.signOff(runner.patience);
            return;
        }
        // ib_write_lat ends with no swap, and fails if our queue pair goes before its last write is acknowledged.
        long deadline = System.nanoTime() + runner.patience.toNanos();
        while (!channel.hasEnded() && System.nanoTime() - deadline < 0) {
            Thread.sleep(10);
        }
    }
}
