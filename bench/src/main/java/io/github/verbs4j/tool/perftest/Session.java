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
import io.github.verbs4j.tool.measure.Driver;
import io.github.verbs4j.tool.measure.Loop;
import io.github.verbs4j.tool.measure.Result;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Station;
import io.github.verbs4j.tool.measure.Unit;
import io.github.verbs4j.tool.measure.Verb;
import io.github.verbs4j.tool.measure.Workload;
import io.github.verbs4j.tool.report.Progress;
import io.github.verbs4j.tool.report.Run;
import io.github.verbs4j.tool.report.Setup;
import io.github.verbs4j.tool.report.Table;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The steps of a test after the greeting. Each of perftest's programs swaps keys a different number of times, and
 * nothing on the wire says which swap is which, so the order here is the protocol. docs/tool.md has it as a table.
 */
final class Session {
    private final Setup setup;
    private final Workload workload;
    private final Station station;
    private final Meeting meeting;
    private final Exchange exchange;
    private final Exchange afterRun;
    private final Duration patience;
    private final Driver driver;
    private final boolean sends;
    private final List<Keys> local = new ArrayList<>();
    private final List<Keys> remote = new ArrayList<>();
    private long verifiedByPeer;

    Session(Setup setup, Station station, Meeting meeting, Exchange exchange, Duration patience) {
        this.setup = setup;
        this.station = station;
        this.meeting = meeting;
        this.exchange = exchange;
        this.patience = patience;
        workload = setup.workload();
        sends = workload.verb() == Verb.SEND;
        afterRun = exchange.allowing(workload.longestRun());
        driver = new Driver(patience, meeting.channel()::hasEnded);
    }

    Run run(Greeting greeting, Table table, Unit unit, PrintWriter err) throws InterruptedException {
        connect();
        table.begin(setup, station.inline(), local, remote);
        List<Result> results = new ArrayList<>();
        for (int size : workload.sizes()) {
            Optional<Result> result;
            try (Progress _ = Progress.show(err, size, driver::fraction)) {
                result = measure(size, unit);
            }
            result.ifPresent(results::add);
            result.ifPresent(table::add);
        }
        if (!workload.benchmark().isLatency() && !sends && !workload.duplex()) {
            reportToServer(results, table, unit);
        }
        part(greeting);
        Run run = new Run(setup, station.inline(), results, station.verified() + verifiedByPeer);
        table.end(run);
        return run;
    }

    private void connect() throws InterruptedException {
        meeting.beforeKeys(station, workload, exchange);
        for (int lane = 0; lane < workload.queuePairs(); lane++) {
            local.add(keys(lane));
        }
        if (workload.benchmark().isLatency() && !sends) {
            exchange.swap(local.getFirst());
        }
        local.forEach(keys -> remote.add(exchange.swap(keys)));
        if (remote.stream().map(Keys::number).distinct().count() < remote.size()) {
            throw outOfStep();
        }
        for (int lane = 0; lane < workload.queuePairs(); lane++) {
            Keys peer = remote.get(lane);
            meeting.afterKeys(station, lane, peer);
            if (workload.service() != Service.UD) {
                station.aim(
                        lane,
                        new RemoteBuffer(peer.address(), station.exposed(lane).size(), peer.key()));
            }
        }
        station.postReceives();
        if (sends) {
            barrier(exchange, 0);
        }
        for (int lane = 0; lane < workload.queuePairs(); lane++) {
            barrier(exchange, lane);
        }
        if (!sends) {
            barrier(exchange, 0);
        }
    }

    private Keys keys(int lane) {
        QueuePairAddress address = station.address(lane);
        RemoteBuffer buffer = station.exposed(lane);
        return new Keys(
                address.lid(),
                setup.tuning().readDepth(),
                address.number(),
                address.sequenceNumber(),
                buffer.key(),
                buffer.address(),
                meeting.isGlobal() ? Optional.of(address.gid()) : Optional.empty());
    }

    /** Swaps keys that both ends know already. Any others show that the peer is at another step. */
    private void barrier(Exchange through, int lane) {
        if (through.swap(local.get(lane)).number() != remote.get(lane).number()) {
            throw outOfStep();
        }
    }

    private static PeerFailure outOfStep() {
        return new PeerFailure("The peer has a different number of queue pairs. Give both ends the same -q.");
    }

    /** Returns nothing on an end whose device does all the work. */
    private Optional<Result> measure(int size, Unit unit) throws InterruptedException {
        boolean active = workload.posts(setup.client()) || workload.receives(setup.client());
        Loop loop = station.loop(size);
        if (sends || workload.duplex()) {
            barrier(afterRun, 0);
        }
        if (active) {
            driver.run(loop);
        }
        if (workload.verify()) {
            station.checkWrites(size, afterRun.swap(loop.postedOnEach()));
            verifiedByPeer = Math.max(0, exchange.swap(station.verified()));
        }
        if (!active) {
            return Optional.empty();
        }
        return Optional.of(loop.result() instanceof Bandwidth own ? settle(own, unit) : loop.result());
    }

    /** The swaps that follow each size of a bandwidth test. */
    private Bandwidth settle(Bandwidth own, Unit unit) {
        boolean all = workload.sizes().size() > 1;
        if (all && workload.duplex() && !sends) {
            barrier(afterRun, 0);
        }
        boolean swapped = workload.duplex() && !(sends && workload.isTimed());
        Bandwidth total = swapped ? own.plus(Bandwidth.of(afterRun.swap(own.in(unit)))) : own;
        if (all && sends) {
            barrier(afterRun, 0);
        }
        return total;
    }

    /** The server has seen nothing of the traffic, and is told the last size's figures. */
    private void reportToServer(List<Result> results, Table table, Unit unit) {
        barrier(afterRun, 0);
        if (setup.client()) {
            exchange.tell(((Bandwidth) results.getLast()).in(unit));
        } else {
            results.add(Bandwidth.of(exchange.swap(Figures.NONE)));
            table.add(results.getLast());
        }
    }

    private void part(Greeting greeting) throws InterruptedException {
        Channel channel = meeting.channel();
        if (workload.benchmark() != Benchmark.WRITE_LAT || greeting.verbs4j()) {
            barrier(afterRun, 0);
            channel.signOff(patience);
            return;
        }
        // ib_write_lat takes no leave, and fails if our queue pair goes before its last write is acknowledged.
        long deadline = System.nanoTime() + patience.toNanos();
        while (!channel.hasEnded() && System.nanoTime() - deadline < 0) {
            Thread.sleep(10);
        }
    }
}
