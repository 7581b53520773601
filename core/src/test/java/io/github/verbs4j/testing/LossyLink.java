package io.github.verbs4j.testing;

/** In the VM: the soft-RoCE devices rxe_left and rxe_right on the ends of a veth pair, which netem can spoil. */
public final class LossyLink {
    public static final String LEFT = "203.0.113.1";
    public static final String RIGHT = "203.0.113.2";

    private LossyLink() {}

    public static void add() throws Exception {
        Program.shell("""
                ip link add left type veth peer name right
                for end in left:1 right:2; do
                  name=${end%:*}
                  echo 1 >/proc/sys/net/ipv4/conf/$name/accept_local
                  ip addr add 203.0.113.${end#*:}/30 dev $name
                  ip link set $name up
                  rdma link add rxe_$name type rxe netdev $name
                done""");
    }

    /** It waits until no process has either device open. librdmacm keeps one open until its process ends. */
    public static void remove() throws Exception {
        Program.shell("rdma link delete rxe_left; rdma link delete rxe_right; ip link delete left");
    }
}
