package io.github.verbs4j.testing;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes pcap files, and has tshark read them. */
public final class Captures {
    public static final int ETHERNET = 1;

    private Captures() {}

    /** The file is big-endian. Wireshark's programs write the other order. */
    public static Path write(Path file, int linkType, List<byte[]> packets) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(
                24 + packets.stream().mapToInt(packet -> 16 + packet.length).sum());
        bytes.putInt(0xa1b2c3d4).putInt(0x00020004).putLong(0).putInt(262_144).putInt(linkType);
        for (byte[] packet : packets) {
            bytes.putLong(0).putInt(packet.length).putInt(packet.length).put(packet);
        }
        return Files.write(file, bytes.array());
    }

    /**
     * For each packet, the first value of each field, or an empty string. It checks checksums, and reassembles nothing.
     */
    public static List<Map<String, String>> tshark(Path file, String... fields) throws Exception {
        List<String> command = new ArrayList<>(List.of("tshark", "-n", "-r", file.toString(), "-T", "fields"));
        for (String option : List.of(
                "ip.defragment:FALSE",
                "ipv6.defragment:FALSE",
                "tcp.desegment_tcp_streams:FALSE",
                "ip.check_checksum:TRUE",
                "udp.check_checksum:TRUE")) {
            command.addAll(List.of("-o", option));
        }
        command.addAll(List.of("-E", "occurrence=f", "-e", "frame.number"));
        for (String field : fields) {
            command.addAll(List.of("-e", field));
        }
        List<Map<String, String>> packets = new ArrayList<>();
        for (String line : Program.run(Program.command(command)).lines().toList()) {
            String[] values = line.split("\t", -1);
            // It also warns those who run it as root.
            if (values[0].matches("\\d+")) {
                Map<String, String> packet = new HashMap<>();
                for (int i = 0; i < fields.length; i++) {
                    packet.put(fields[i], values[i + 1]);
                }
                packets.add(packet);
            }
        }
        return packets;
    }
}
