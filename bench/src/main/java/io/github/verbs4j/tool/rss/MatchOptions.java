package io.github.verbs4j.tool.rss;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.rss.MulticastJoin;
import io.github.verbs4j.tool.cli.BadUsage;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Option;

/** The flags that say what a capture takes. A packet must match one value of each kind that is given. */
final class MatchOptions {
    private static final Pattern PORTS = Pattern.compile("(\\d{1,5})(?:\\s*[-:]\\s*(\\d{1,5}))?");
    private static final Pattern PREFIX = Pattern.compile("(.*)/(\\d{1,3})");

    @Option(
            names = {"-p", "--port"},
            split = ",",
            paramLabel = "PORT[-PORT]",
            description = "Take UDP to these ports. This and the next three can be repeated.")
    private List<String> ports = new ArrayList<>();

    @Option(names = "--to", split = ",", paramLabel = "ADDRESS[/BITS]", description = "Take what goes to these.")
    private List<String> destinations = new ArrayList<>();

    @Option(names = "--from", split = ",", paramLabel = "ADDRESS[/BITS]", description = "Take what comes from these.")
    private List<String> sources = new ArrayList<>();

    @Option(
            names = {"-g", "--group"},
            split = ",",
            paramLabel = "GROUP[:PORT]",
            description = "Join these multicast groups, and take their UDP.")
    private List<String> groups = new ArrayList<>();

    @Option(names = "--tcp", description = "Take TCP in place of UDP.")
    private boolean tcp;

    @Option(names = "--all", description = "Take every frame, which cuts the host off on this port.")
    private boolean all;

    List<FlowRule> filters() {
        boolean narrowed = tcp || !(ports.isEmpty() && destinations.isEmpty() && sources.isEmpty());
        BadUsage.unless(
                all || narrowed || !groups.isEmpty(), "Say what to take: --port, --to, --from, --group or --all.");
        BadUsage.unless(!all || !narrowed, "--all goes with none of --port, --to, --from and --tcp.");
        if (!all && !groups.isEmpty() && destinations.isEmpty()) {
            return List.of();
        }
        Protocol protocol = tcp ? Protocol.TCP : Protocol.UDP;
        List<FlowRule> rules = List.of(tcp ? FlowRule.all().withProtocol(protocol) : FlowRule.all());
        if (!ports.isEmpty()) {
            FlowRule any = rules.getFirst();
            rules = ranges().stream()
                    .map(range -> any.withDestinationPorts(protocol, range))
                    .toList();
        }
        rules = narrow(narrow(rules, destinations, FlowRule::withDestination), sources, FlowRule::withSource);
        BadUsage.unless(!rules.isEmpty(), "No packet can match, since --to and --from are of different IP versions.");
        return rules;
    }

    private static List<FlowRule> narrow(
            List<FlowRule> rules, List<String> subnets, BiFunction<FlowRule, Subnet, FlowRule> with) {
        if (subnets.isEmpty()) {
            return rules;
        }
        List<FlowRule> narrowed = new ArrayList<>();
        for (String text : subnets) {
            Subnet subnet = subnet(text);
            IpVersion version = IpVersion.of(subnet.address());
            rules.stream()
                    .filter(rule -> rule.ipVersion().orElse(version) == version)
                    .forEach(rule -> narrowed.add(with.apply(rule, subnet)));
        }
        return narrowed;
    }

    /** None of them overlap. */
    List<MulticastJoin> joins() {
        BadUsage.unless(groups.isEmpty() || !tcp, "--group takes UDP, so it does not go with --tcp.");
        List<Endpoint> ends = groups.stream().map(Endpoint::parse).toList();
        List<MulticastJoin> joins = new ArrayList<>();
        for (InetAddress group : ends.stream().map(Endpoint::address).distinct().toList()) {
            BadUsage.unless(
                    group.isMulticastAddress(), group.getHostAddress() + " is not a multicast group. Use --to.");
            List<PortRange> wanted = new ArrayList<>();
            ends.stream()
                    .filter(end -> end.address().equals(group))
                    .forEach(end -> wanted.addAll(
                            end.port().isPresent()
                                    ? List.of(PortRange.of(end.port().getAsInt()))
                                    : ranges()));
            merged(wanted)
                    .forEach(range ->
                            joins.addAll(bySource(MulticastJoin.of(group).withPorts(range), group)));
        }
        return joins;
    }

    private List<MulticastJoin> bySource(MulticastJoin join, InetAddress group) {
        List<MulticastJoin> joins = new ArrayList<>();
        for (Subnet source :
                sources.stream().map(MatchOptions::subnet).distinct().toList()) {
            BadUsage.unless(
                    source.equals(Subnet.of(source.address())), "A group is joined for one source, unlike " + source);
            if (IpVersion.of(source.address()) == IpVersion.of(group)) {
                joins.add(join.withSource(source.address()));
            }
        }
        BadUsage.unless(
                sources.isEmpty() || !joins.isEmpty(), "No --from has the IP version of " + group.getHostAddress());
        return sources.isEmpty() ? List.of(join) : joins;
    }

    /** Those of {@code --port}, or else all. */
    private List<PortRange> ranges() {
        return ports.isEmpty()
                ? List.of(new PortRange(0, 0xffff))
                : merged(ports.stream().map(MatchOptions::range).toList());
    }

    private static List<PortRange> merged(List<PortRange> ranges) {
        List<PortRange> merged = new ArrayList<>();
        for (PortRange range : ranges.stream()
                .sorted(Comparator.comparingInt(PortRange::first))
                .toList()) {
            PortRange start =
                    !merged.isEmpty() && range.first() <= merged.getLast().last() ? merged.removeLast() : range;
            merged.add(new PortRange(start.first(), Math.max(start.last(), range.last())));
        }
        return merged;
    }

    private static PortRange range(String text) {
        Matcher parts = PORTS.matcher(text.strip());
        BadUsage.unless(parts.matches(), "'" + text + "' is not a port such as 9000, or a range such as 9000-9010.");
        int first = BadUsage.unlessWithin("A port", Integer.parseInt(parts.group(1)), 0, 0xffff);
        int last = parts.group(2) == null ? first : Integer.parseInt(parts.group(2));
        return new PortRange(first, BadUsage.unlessWithin("The last port of '" + text + "'", last, first, 0xffff));
    }

    private static Subnet subnet(String text) {
        Matcher parts = PREFIX.matcher(text.strip());
        Endpoint end = Endpoint.parse(parts.matches() ? parts.group(1) : text);
        BadUsage.unless(end.port().isEmpty(), "'" + text + "' has a port. Give that with --port.");
        int bits = end.address().getAddress().length * Byte.SIZE;
        return new Subnet(
                end.address(),
                parts.matches()
                        ? BadUsage.unlessWithin(
                                "The prefix of '" + text + "'", Integer.parseInt(parts.group(2)), 0, bits)
                        : bits);
    }
}
