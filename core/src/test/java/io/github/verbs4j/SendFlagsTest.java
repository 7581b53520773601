package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_INLINE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SIGNALED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SOLICITED;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Requests;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SendFlagsTest {
    @Test
    void bitsAreCs() {
        assertThat(code(SendFlags.NONE)).isEqualTo(IBV_SEND_SIGNALED());
        assertThat(Stream.of(SendFlags.NONE, SendFlags.FENCE, SendFlags.SOLICITED, SendFlags.INLINE)
                        .map(flag -> code(flag.with(SendFlags.UNSIGNALLED))))
                .containsExactly(0, IBV_SEND_FENCE(), IBV_SEND_SOLICITED(), IBV_SEND_INLINE());
        assertThat(SendFlags.INLINE.with(SendFlags.FENCE))
                .hasToString("FENCE|INLINE")
                .isSameAs(SendFlags.FENCE.with(SendFlags.INLINE));
    }

    private static int code(SendFlags flags) {
        return Requests.flags(SendBits.header(Opcode.SEND, flags, 0));
    }
}
