package io.github.verbs4j.tool.perftest;

import static java.util.Map.entry;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.measure.Benchmark;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Stack;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/**
 * The names of perftest's flags: those that this tool lacks are refused with a reason, and long ones may be shortened.
 */
final class ForeignFlags {
    /** Each reason, and the flags that it is the reason for. */
    private static final Map<String, String> LACKING = Map.ofEntries(
            entry("it needs an accelerator's own library", """
                    --use_cuda --use_cuda_bus_id --use_cuda_dmabuf --cuda_mem_type --use_data_direct --gpu_touch
                    --use_rocm --use_rocm_dmabuf --use_neuron --use_neuron_dmabuf --use_hl --use_mlu --use_opencl
                    --opencl_platform_id"""),
            entry("it needs one vendor's verbs, which verbs4j does not bind", """
                    --aes_block_size --aes_xts --credentials_path --data_enc_key_app_path --data_enc_keys_number
                    --encrypt_on_tx --kek_path --sig_before --sig_offload --log_active_dci_streams --log_dci_streams
                    --congest_type --unsolicited_write --use_ooo --no_enhanced_reorder --inline_recv"""),
            entry("a test has one port. Run one for each, with -i and -p", "-O --dualport --report-per-port"),
            entry("times come from the system's clock, not from a count of cycles", "-C --report-cycles"),
            entry(
                    "the connection manager does all of the connecting or none. Use -R",
                    "-z --comm_rdma_cm --com_rdma_cm"),
            entry(
                    "the ends must meet, to agree on the MTU and swap their addresses",
                    "--dont_xchg_versions --dlid --connectionless"),
            entry("an end's buffers are one ordinary memory region", "--mr_per_qp --use-null-mr --tph_mem --ph"),
            entry(
                    "the payloads are fixed. --verify checks them",
                    "--payload_file_path --data_validation --data_validation_debug"),
            entry("sends carry no immediate data. Use --write_with_imm", "--send_with_imm"),
            entry("a poll always takes up to 16 completions", "--cqe_poll --disable_dynamic_polling"),
            entry(
                    "the tool does not place its threads. Use taskset or numactl",
                    "--cpu_id --pin_cores --numa_node --disable_numa"),
            entry("RSS has a test of its own. Use rss_bw", "-G --use_rss"),
            entry("the tests neither forward nor watch others' frames. Use capture", "-v --mac_fwd --sniffer"),
            entry(
                    "the group's MAC address does the same. Give it to the server's -B and the client's -E",
                    "--raw_mcast"));

    /** Those after perftest 4.5. They must not make ambiguous what could be shortened before them. */
    private static final List<String> LATER = words("""
            --bind_source_ip --congest_type --connectionless --cpu_id --cqe_poll --cuda_mem_type --data_validation
            --data_validation_debug --disable_dynamic_polling --disable_numa --gpu_touch --ipv6-addr --no_ddp
            --no_enhanced_reorder --no_lock --numa_node --opencl_platform_id --payload_file_path --ph --pin_cores
            --send_with_imm --sig_offload --tph_mem --unsolicited_write --use-null-mr --use_cuda_dmabuf
            --write_with_imm
            """);

    /** This tool's own flags are spelled out, for the same reason. */
    private static final List<String> ADDED =
            words("--verify --json --html --warm-up --timeout --data-path --report-histogrm");

    private ForeignFlags() {}

    private static List<String> words(String text) {
        return List.of(text.split("\\s+"));
    }

    /** Spells out each shortened long flag before parsing, as {@code getopt_long} reads them. */
    static boolean spellOut(
            Stack<String> arguments, CommandSpec command, @Nullable ArgSpec none, Map<String, Object> info) {
        arguments.replaceAll(argument -> {
            String flag = nameIn(argument);
            return flag.startsWith("--") && flag.length() > 2
                    ? fullName(flag, command) + argument.substring(flag.length())
                    : argument;
        });
        return false;
    }

    private static String fullName(String start, CommandSpec command) {
        if (command.findOption(start) != null || reason(start).isPresent()) {
            return start;
        }
        Map<Boolean, List<String>> byAge = Stream.concat(
                        command.optionsMap().keySet().stream(),
                        LACKING.values().stream().flatMap(flags -> words(flags).stream()))
                .filter(name -> name.startsWith(start) && !ADDED.contains(name))
                .sorted()
                .collect(Collectors.partitioningBy(LATER::contains));
        List<String> matches = Stream.of(false, true)
                .map(byAge::get)
                .filter(names -> !names.isEmpty())
                .findFirst()
                .orElse(List.of(start));
        if (matches.size() > 1) {
            throw new ParameterException(command.commandLine(), start + " could be " + String.join(" or ", matches));
        }
        return matches.getFirst();
    }

    /** Refuses an argument that the parser did not know. */
    static BadUsage refusal(String argument, Benchmark benchmark) {
        String flag = nameIn(argument);
        Optional<String> reason = reason(flag);
        if (reason.isPresent()) {
            return new BadUsage("perftest's " + flag + " is not supported: " + reason.get() + ".");
        }
        if (!argument.startsWith("-")) {
            return new BadUsage("One argument too many: '" + argument + "'.");
        }
        Benchmark otherKind = benchmark.isRaw() ? Benchmark.SEND_BW : Benchmark.RAW_ETHERNET_BW;
        return new BadUsage(
                BenchmarkCommand.of(otherKind).getCommandSpec().optionsMap().containsKey(flag)
                        ? flag + " does not apply to " + benchmark.command() + "."
                        : "Unknown option: '" + argument + "'.");
    }

    private static String nameIn(String argument) {
        return argument.startsWith("--")
                ? argument.replaceFirst("(?s)=.*", "")
                : argument.substring(0, Math.min(2, argument.length()));
    }

    private static Optional<String> reason(String flag) {
        return LACKING.entrySet().stream()
                .filter(entry -> words(entry.getValue()).contains(flag))
                .map(Map.Entry::getKey)
                .findFirst();
    }
}
