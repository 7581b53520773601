package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            write_bw --use_cuda=0       | perftest's --use_cuda is not supported: it needs an accelerator
            write_bw -O                 | a test has one port
            write_bw -c DC              | one vendor's transport
            write_bw -E 0:0:0:0:0:1     | -E does not apply to write_bw
            write_bw -D 4 -f 2          | -f is from 0 to 1
            write_bw -c XRC -R          | connects no XRC
            write_bw -c XRC --no_lock   | --no_lock needs RC, UC or UD
            write_bw --output latency   | --output is latency in a latency test
            write_bw --rate_limit NaN   | --rate_limit is from
            send_bw -g -M 10.0.0.1      | not a multicast address
            send_bw -g -b               | leave out -q and -b
            raw_ethernet_bw             | Give one of --client and --server
            raw_ethernet_bw -P          | MAC address with -E
            raw_ethernet_bw -Z -K 9     | Give both ends' ports
            raw_ethernet_bw -Z -R       | -R does not apply to raw_ethernet_bw
            write_bw --nonsense         | Unknown option
            write_bw one two            | One argument too many
            send_lat -q 2               | -q does not apply to send_lat
            write_bw --use-srq          | --use-srq does not apply to write_bw
            read_bw -c UD               | cannot run on UD
            send_lat -l 2               | -l does not apply to send_lat
            write_bw -r 2               | -r does not apply to write_bw
            write_bw --dual             | perftest's --dualport is not supported
            write_bw --out 4            | --out could be --out_json or
            write_bw \u2013a            | typographic dash
            write_bw \u2013s 64 server  | typographic dash
            write_bw -n 1e3             | not a whole number
            selftest -d one other       | Name one device
            send_bw -s 64Q              | a size is like
            send_bw -s 9999999999G      | a size is like
            send_bw -n 4                | -n is from 5
            send_bw -l 7                | multiple of -l
            send_bw -a -D 1             | cannot go with -a
            send_bw -T 4                | -T needs -R
            send_bw --html /no/such/x   | --html cannot write
            atomic_bw -s 16             | can only be 8
            """)
    void badUsageIsRefusedByNameWithStatus2(String line, String words) {
        Invocation.of(line).failWith(2, words);
    }

    @Test
    void helpHasExamplesAndOnlyTheFlagsThatApply() {
        assertThat(Invocation.of("read_lat --help").succeed())
                .contains("Examples", "--outs")
                .doesNotContain("--use-srq");
    }

    @Test
    void completionKnowsEveryCommand() {
        assertThat(Invocation.of("completion").succeed()).contains("atomic_bw", "doctor", "--report_gbits");
    }

    @Test
    void aWrongDeviceIsOneLine() {
        Invocation.of("send_lat -d nonesuch").failWith(1, "device");
    }
}
