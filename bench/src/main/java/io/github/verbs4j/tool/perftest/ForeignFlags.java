package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.tool.cli.BadUsage;
import java.util.List;
import java.util.Map;
import java.util.Stack;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** The names of perftest's flags: those that this tool lacks are refused by name, and long ones may be shortened. */
final class ForeignFlags {
    private static final List<String> LACKING = words("""
            -B -C -E -J -K -L -M -N -O -P -W -X -Y -Z -f -g -j -k -v -w -y -z --MGID --aes_block_size --aes_xts
            --burst_size --client --comm_rdma_cm --cpu_util --credentials_path --data_enc_key_app_path
            --data_enc_keys_number --dest_ip --dest_mac --dest_port --disable_pcie_relaxed --dlid
            --dont_xchg_versions --dualport --encrypt_on_tx --ethertype --flow_label --flows --flows_burst
            --force-link --hop_limit --inline_recv --ipv6 --kek_path --latency_gap --limit_bw --limit_msgrate
            --local_ip --local_mac --local_port --log_active_dci_streams --log_dci_streams --mac_fwd --margin --mcg
            --mmap --mmap-offset --mr_per_qp --noPeak --odp --out_json --out_json_file --output --perform_warm_up
            --pkey_index --promiscuous --rate_limit --rate_limit_type --rate_units --raw_ipv6 --raw_mcast
            --recv_post_list --remote_ip --remote_mac --remote_port --reply_every --report-both --report-counters
            --report-cycles --report-per-port --retry_count --reversed --run_infinitely --server --sig_before
            --sniffer --source_ip --source_mac --source_port --tclass --tcp --typical_pkt_size --use_cuda
            --use_cuda_bus_id --use_hugepages --use_old_post_send --use_ooo --use_rocm --use_rss --vector --vlan_en
            --vlan_pcp --wait_destroy
            """);

    /** Those after perftest 4.5. They must not make ambiguous what could be shortened before them. */
    private static final List<String> LATER = words("""
            --bind_source_ip --congest_type --connectionless --cpu_id --cqe_poll --cuda_mem_type --data_validation
            --data_validation_debug --disable_dynamic_polling --disable_numa --gpu_touch --ipv6-addr
            --no_enhanced_reorder --no_lock --numa_node --opencl_platform_id --payload_file_path --ph --pin_cores
            --send_with_imm --sig_offload --tph_mem --unsolicited_write --use-null-mr --use_cuda_dmabuf
            --write_with_imm
            """);

    /** This tool's own flags are spelled out, for the same reason. */
    private static final List<String> ADDED = words("--verify --json --html --warm-up --timeout --data-path");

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
        if (command.findOption(start) != null || isLacking(start)) {
            return start;
        }
        Stream<String> shared =
                command.options().stream().map(option -> option.longestName()).filter(name -> !ADDED.contains(name));
        List<String> matches = Stream.concat(shared, LACKING.stream())
                .filter(name -> name.startsWith(start))
                .toList();
        if (matches.size() > 1) {
            throw new ParameterException(command.commandLine(), start + " could be " + String.join(" or ", matches));
        }
        return matches.isEmpty() ? start : matches.getFirst();
    }

    /** Refuses an argument that the parser did not know. */
    static BadUsage refusal(String argument) {
        String flag = nameIn(argument);
        if (isLacking(flag)) {
            return new BadUsage("perftest's " + flag + " is not supported.");
        }
        return new BadUsage(
                (argument.startsWith("-") ? "Unknown option: '" : "One argument too many: '") + argument + "'.");
    }

    private static String nameIn(String argument) {
        return argument.startsWith("--")
                ? argument.replaceFirst("(?s)=.*", "")
                : argument.substring(0, Math.min(2, argument.length()));
    }

    private static boolean isLacking(String flag) {
        return LACKING.contains(flag) || LATER.contains(flag);
    }
}
