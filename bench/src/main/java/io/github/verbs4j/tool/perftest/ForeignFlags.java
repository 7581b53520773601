package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.Verb;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** Flags that are refused by name: perftest's that this tool lacks, and its own that mean nothing to a test. */
final class ForeignFlags {
    private static final String LACKING = """
            -B -C -E -J -K -L -M -N -O -P -W -X -Y -Z -f -g -j -k -v -w -y -z --MGID --aes_block_size --aes_xts
            --bind_source_ip --burst_size --client --comm_rdma_cm --congest_type --connectionless --cpu_id --cpu_util
            --cqe_poll --credentials_path --cuda_mem_type --data_enc_key_app_path --data_enc_keys_number
            --data_validation --data_validation_debug --dest_ip --dest_mac --dest_port --disable_dynamic_polling
            --disable_numa --disable_pcie_relaxed --dlid --dont_xchg_versions --dualport --encrypt_on_tx --ethertype
            --flow_label --flows --flows_burst --force-link --gpu_touch --hop_limit --inline_recv --ipv6 --ipv6-addr
            --kek_path --latency_gap --limit_bw --limit_msgrate --local_ip --local_mac --local_port
            --log_active_dci_streams --log_dci_streams --mac_fwd --margin --mcg --mmap --mmap-offset --mr_per_qp
            --noPeak --no_enhanced_reorder --no_lock --numa_node --odp --opencl_platform_id --out_json --out_json_file
            --output --payload_file_path --perform_warm_up --ph --pin_cores --pkey_index --promiscuous --rate_limit
            --rate_limit_type --rate_units --raw_ipv6 --raw_mcast --recv_post_list --remote_ip --remote_mac
            --remote_port --reply_every --report-both --report-counters --report-cycles --report-per-port
            --retry_count --reversed --run_infinitely --send_with_imm --server --sig_before --sig_offload --sniffer
            --source_ip --source_mac --source_port --tclass --tcp --tph_mem --typical_pkt_size --unsolicited_write
            --use-null-mr --use_cuda --use_cuda_bus_id --use_cuda_dmabuf --use_hugepages --use_old_post_send --use_ooo
            --use_rocm --use_rss --vector --vlan_en --vlan_pcp --wait_destroy --write_with_imm
            """;

    private ForeignFlags() {}

    /** Takes the flags that do not apply out of a test's help and completion. */
    static void withdraw(CommandSpec command, Benchmark benchmark) {
        for (OptionSpec option : List.copyOf(command.options())) {
            if (!applies(option.shortestName(), benchmark)) {
                command.remove(option);
                command.addOption(option.toBuilder().hidden(true).build());
            }
        }
    }

    static void refuseWithdrawn(ParseResult parsed, Benchmark benchmark) {
        for (OptionSpec option : parsed.matchedOptions()) {
            BadUsage.unless(
                    !option.hidden(), option.shortestName() + " does not apply to " + benchmark.command() + ".");
        }
    }

    /** Refuses an argument that the parser did not know. */
    static BadUsage refusal(String argument) {
        String flag = argument.startsWith("--")
                ? argument.replaceFirst("=.*", "")
                : argument.substring(0, Math.min(2, argument.length()));
        if (List.of(LACKING.split("\\s+")).contains(flag)) {
            return new BadUsage("perftest's " + flag + " is not supported.");
        }
        return new BadUsage(
                (argument.startsWith("-") ? "Unknown option: '" : "One argument too many: '") + argument + "'.");
    }

    private static boolean applies(String flag, Benchmark benchmark) {
        Verb verb = benchmark.verb();
        return switch (flag) {
            case "-q", "-b", "-l", "-Q", "--report_gbits" -> !benchmark.isLatency();
            case "-H", "-U" -> benchmark.isLatency();
            case "-r", "--use-srq" -> verb == Verb.SEND;
            case "-o" -> verb.fetches();
            case "-I" -> !verb.fetches();
            case "-A" -> verb == Verb.ATOMIC;
            case "-a" -> verb != Verb.ATOMIC;
            case "-e" -> benchmark != Benchmark.WRITE_LAT;
            default -> true;
        };
    }
}
