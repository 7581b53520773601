package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

@OnRig
class DevinfoTest {
    @Test
    void agreesWithIbvDevinfo() throws Exception {
        Map<String, String> ours =
                fields(Invocation.of("devinfo -i 1 -d " + Rig.deviceName()).succeed());
        Map<String, String> theirs = fields(Program.shell("ibv_devinfo -v -i 1 -d " + Rig.deviceName()));
        ours.keySet().retainAll(theirs.keySet());
        assertThat(ours).hasSizeGreaterThan(45).containsKeys("node_guid", "active_mtu", "max_qp", "gid[0]");
        assertThat(theirs).containsAllEntriesOf(ours);
    }

    /** The first word of each value, with numbers and addresses in one notation. */
    private static Map<String, String> fields(String listing) throws IOException {
        Map<String, String> fields = new HashMap<>();
        String text = listing.toLowerCase(Locale.ROOT).replaceAll("gid\\[ +", "gid[");
        Matcher line = Pattern.compile("(?m)^\\s*([\\w\\[\\]]+):[ \\t]+(?:port_)?([^\\s,]+)")
                .matcher(text);
        while (line.find()) {
            String value = line.group(2);
            if (line.group(1).startsWith("gid[")) {
                value = InetAddress.ofLiteral(value).getHostAddress();
            } else if (value.startsWith("0x")) {
                value = Long.toUnsignedString(Long.parseUnsignedLong(value.substring(2), 16));
            }
            fields.put(line.group(1), value);
        }
        return fields;
    }
}
