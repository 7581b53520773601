package org.example.grpc;

import io.github.verbs4j.Context;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.Transport;
import io.grpc.CallOptions;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;

/** Serves the greeter at a RoCE device's address, and calls it. Its argument, if any, names the device. */
public final class FirstCall {
    private FirstCall() {}

    public static void main(String[] arguments) throws IOException {
        try (Context context = arguments.length == 0 ? Verbs.open() : Verbs.open(arguments[0])) {
            if (context.defaultPort().transports().contains(Transport.ROCE_V2)) {
                call(new InetSocketAddress(
                        context.defaultPort().gid(Transport.ROCE_V2).gid().toInetAddress(), 0));
            } else {
                System.out.println("No call was made: this program finds the address of a RoCE v2 device only.");
            }
        }
    }

    private static void call(InetSocketAddress anyPort) throws IOException {
        try (GrpcOverRdma rdma = new GrpcOverRdma()) {
            Server server = rdma.server(anyPort, InsecureServerCredentials.create())
                    .addService(Greeter.service())
                    .build()
                    .start();
            InetSocketAddress address = new InetSocketAddress(anyPort.getAddress(), server.getPort());
            ManagedChannel client =
                    rdma.client(address, InsecureChannelCredentials.create()).build();
            try {
                CallOptions options = CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES);
                String greeting = ClientCalls.blockingUnaryCall(client, Greeter.GREET, options, "RDMA");
                System.out.println(address + " answered: " + greeting);
            } finally {
                client.shutdownNow();
                server.shutdownNow();
            }
        }
    }
}
