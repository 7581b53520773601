package io.github.verbs4j.tool.doctor;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.Port;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.tool.cli.DeviceSelection;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.exchange.PeerFailure;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Loopback;
import io.github.verbs4j.tool.measure.Placement;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Whether a device opens, and whether its ports can carry traffic. */
final class DeviceChecks {
    private static final int SIZE = 8192;
    private static final int MESSAGES = 8;
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    static final String LOOPBACK = "loopback";

    private DeviceChecks() {}

    static List<Finding> of(String device, DeviceSelection selection) throws InterruptedException {
        List<Finding> findings = new ArrayList<>();
        try (Context context = Verbs.open(device)) {
            findings.add(Finding.ok("device", device + " can be opened"));
            if (context.attributes().supportsSrd()) {
                findings.add(srd(context));
            }
            for (Port port : selection.ports(context)) {
                findings.add(state(port));
                if (port.isActive()) {
                    findings.add(gids(port));
                    findings.add(mtu(port));
                }
                if (port.isActive() && port.defaultGid().isPresent()) {
                    Site site = Site.of(context, port, port.defaultGid());
                    findings.add(loopback(site.with(Placement.on(Optional.of(DataPath.VERBS)))));
                    if (!findings.getLast().isFailure()) {
                        findings.add(DirectPathCheck.of(context, port));
                    }
                }
            }
        } catch (VerbsException e) {
            findings.add(Finding.failed("device", e, "Check /dev/infiniband, and see `dmesg`."));
        }
        return findings;
    }

    private static Finding srd(Context context) {
        DeviceAttributes device = context.attributes();
        if (!device.supportsSrdReads()) {
            return Finding.warning(
                    "srd",
                    context + " has no RDMA reads, which blocks need.",
                    "Choose an instance type that has them.");
        }
        return device.supportsSrdWrites()
                ? Finding.ok(
                        "srd", context + " has SRD with reads and writes. Blocks run on it, and sockets stay on TCP")
                : Finding.warning(
                        "srd",
                        context + " has no RDMA writes, so blocks can be fetched but not put.",
                        "Writes need rdma-core 46 or later, and an instance type that has them.");
    }

    private static Finding state(Port port) {
        if (port.isActive()) {
            return Finding.ok("port", port + " is ACTIVE");
        }
        String fix = port.linkLayer() == LinkLayer.ETHERNET
                ? "Check the cable, and bring its interface up with `ip link set INTERFACE up`."
                : "Check the cable, and that a subnet manager such as opensm is running.";
        return Finding.failed("port", port + " is " + port.state() + ".", fix);
    }

    private static Finding gids(Port port) {
        String fix = "Give its interface an address with `ip addr add`.";
        GidEntry gid = port.defaultGid().orElse(null);
        if (gid == null) {
            return Finding.failed("gids", port + " has no GID.", fix);
        }
        return gid.transport() == Transport.ROCE_V2 && gid.gid().isLinkLocal()
                ? Finding.warning("gids", port + " has only link-local GIDs, which do not cross routers.", fix)
                : Finding.ok("gids", port + " uses GID " + gid);
    }

    private static Finding mtu(Port port) {
        String detail = port + " has an MTU of " + port.activeMtu().bytes();
        return port.activeMtu().bytes() >= port.maxMtu().bytes()
                ? Finding.ok("mtu", detail)
                : Finding.warning(
                        "mtu",
                        detail + ", and could have " + port.maxMtu().bytes() + ".",
                        "For full bandwidth, raise the interface's and the switch's; on Ethernet, to 4200 or more.");
    }

    private static Finding loopback(Site site) throws InterruptedException {
        try {
            if (site.context().attributes().supportsSrd()) {
                return transfer(site, Benchmark.SEND_BW, Service.SRD, SIZE, "SRD messages intact; it has no RC");
            }
            try {
                return transfer(site, Benchmark.WRITE_BW, Service.RC, SIZE, "writes intact");
            } catch (UnsupportedVerbException noConnections) {
                // usNIC has only datagrams, and so has EFA without libefa.
                return transfer(
                        site, Benchmark.SEND_BW, Service.UD, site.mtu().bytes(), "datagrams intact; it has no RC");
            }
        } catch (PeerFailure e) {
            String check = site.transport() == Transport.EFA
                    ? "its security group allows all traffic to and from itself."
                    : "no firewall drops UDP port 4791.";
            return Finding.failed(
                    LOOPBACK, site.port() + " could not reach itself.", "See `dmesg`, and check that " + check);
        } catch (VerbsException | Failure e) {
            return Finding.failed(LOOPBACK, e, "See `dmesg`.");
        }
    }

    private static Finding transfer(Site site, Benchmark benchmark, Service service, int size, String what)
            throws InterruptedException {
        Workload workload = Workload.plain(benchmark, service, size, MESSAGES, true);
        Tuning tuning = Tuning.plain(MESSAGES, 0);
        try (Loopback loopback = new Loopback(site, workload, tuning, PATIENCE)) {
            return Finding.ok(LOOPBACK, site.port() + " delivered " + loopback.run(size) + " " + what);
        }
    }
}
