package io.github.verbs4j.internal.provider.mlx5;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ATOMIC_NONE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RAW_PACKET_CAP_IP_CSUM;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_CONTEXT_FLAGS_CQE_V1;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_CONTEXT_FLAGS_REAL_TIME_TS;

import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.bindings.Platform;
import io.github.verbs4j.bindings.generated.ibv_device_attr;
import io.github.verbs4j.bindings.generated.ibv_device_attr_ex;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.provider.verbs.VerbsProvider;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** NVIDIA's ConnectX and BlueField, through libmlx5 or straight on their rings. */
public final class Mlx5Provider extends VerbsProvider {
    /** With any of these set, libmlx5 has the device expect a signature in each request. */
    private static final List<String> SIGNATURES =
            List.of("MLX5_QP_SIGNATURE", "MLX5_SRQ_SIGNATURE", "MLX5_RWQ_SIGNATURE");

    private final Card card;

    /** {@code attributes} is its {@code ibv_device_attr_ex}. */
    public Mlx5Provider(long context, Object device, MemorySegment attributes) {
        super(context, device);
        card = new Card(
                context,
                device,
                ibv_device_attr.atomic_cap(ibv_device_attr_ex.orig_attr(attributes)) != IBV_ATOMIC_NONE(),
                (ibv_device_attr_ex.raw_packet_caps(attributes) & IBV_RAW_PACKET_CAP_IP_CSUM()) != 0);
    }

    /** Whether libmlx5 is the provider of a context. */
    public static boolean drives(long context) {
        return NativeLibrary.MLX5.load() == NativeLibrary.Status.LOADED && Mlx5.drives(context);
    }

    @Override
    public CompletionSource completionSource(Lifetime lifetime, Polling polling) {
        if (!polling.direct()) {
            return super.completionSource(lifetime, polling);
        }
        boolean hasWallClock = IntStream.of(polling.optionalWords()).anyMatch(word -> word == Completions.WALL_CLOCK);
        return new CompletionRing(lifetime, card, polling.handle(), hasWallClock && !polling.realTime());
    }

    @Override
    public Optional<String> whyNoDirectPath() {
        if (Platform.current() != Platform.X86_64) {
            return Optional.of("The direct path needs x86-64. Other processors need barriers that Java cannot issue.");
        }
        if (!card.hasFlag(MLX5DV_CONTEXT_FLAGS_CQE_V1())) {
            return Optional.of("The direct path needs completions of version 1, which " + device + " does not give.");
        }
        return SIGNATURES.stream()
                .filter(name -> System.getenv(name) != null)
                .findFirst()
                .map(name -> "The direct path does not sign its requests. Unset " + name + ".");
    }

    @Override
    public boolean hasRealTimeClock() {
        return card.hasFlag(MLX5DV_CONTEXT_FLAGS_REAL_TIME_TS());
    }

    @Override
    public boolean fencesReadsItself() {
        return true;
    }

    /** libmlx5 would also copy the answer to a short read, but only with {@code sq_sig_all}, which is never set. */
    @Override
    public boolean copiesSmallReceives() {
        return !"0".equals(System.getenv("MLX5_SCATTER_TO_CQE"));
    }

    @Override
    public boolean ranksMulticastRulesLast() {
        return true;
    }
}
