package io.github.verbs4j.internal.path;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_INLINE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SIGNALED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SOLICITED;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_SUCCESS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WR_FLUSH_ERR;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_ATOMIC_CMP_AND_SWP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_BIND_MW;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_LOCAL_INV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_RDMA_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_RDMA_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_SEND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_SEND_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_SEND_WITH_INV;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.bindings.generated.ibv_wc;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The seam spells out C's numbers so that the JIT can fold them. */
class LayoutsTest {
    @Test
    void opcodesAreCs() {
        assertThat(List.of(Opcode.WRITE, Opcode.WRITE_IMMEDIATE, Opcode.SEND, Opcode.SEND_IMMEDIATE, Opcode.READ))
                .containsExactly(
                        IBV_WR_RDMA_WRITE(),
                        IBV_WR_RDMA_WRITE_WITH_IMM(),
                        IBV_WR_SEND(),
                        IBV_WR_SEND_WITH_IMM(),
                        IBV_WR_RDMA_READ());
        assertThat(List.of(
                        Opcode.COMPARE_AND_SWAP,
                        Opcode.FETCH_AND_ADD,
                        Opcode.INVALIDATE,
                        Opcode.BIND,
                        Opcode.SEND_INVALIDATE))
                .containsExactly(
                        IBV_WR_ATOMIC_CMP_AND_SWP(),
                        IBV_WR_ATOMIC_FETCH_AND_ADD(),
                        IBV_WR_LOCAL_INV(),
                        IBV_WR_BIND_MW(),
                        IBV_WR_SEND_WITH_INV());
    }

    @Test
    void statusesAndFlagsAreCs() {
        assertThat(List.of(Completions.SUCCESS, Completions.FLUSHED))
                .containsExactly(IBV_WC_SUCCESS(), IBV_WC_WR_FLUSH_ERR());
        assertThat(List.of(Requests.FENCE, Requests.SIGNALED, Requests.SOLICITED, Requests.INLINE))
                .containsExactly(IBV_SEND_FENCE(), IBV_SEND_SIGNALED(), IBV_SEND_SOLICITED(), IBV_SEND_INLINE());
    }

    @Test
    void aCompletionStartsAsAWorkCompletion() {
        assertThat(List.of(ibv_wc.wr_id$offset(), ibv_wc.status$offset(), ibv_wc.opcode$offset()))
                .containsExactly(lower(Completions.ID), lower(Completions.STATUS), upper(Completions.STATUS));
        assertThat(List.of(
                        ibv_wc.vendor_err$offset(),
                        ibv_wc.byte_len$offset(),
                        ibv_wc.imm_data$offset(),
                        ibv_wc.qp_num$offset()))
                .containsExactly(
                        lower(Completions.BYTES),
                        upper(Completions.BYTES),
                        lower(Completions.IMMEDIATE),
                        upper(Completions.IMMEDIATE));
        assertThat(List.of(ibv_wc.src_qp$offset(), ibv_wc.wc_flags$offset(), ibv_wc.slid$offset(), ibv_wc.sl$offset()))
                .containsExactly(
                        lower(Completions.FLAGS),
                        upper(Completions.FLAGS),
                        lower(Completions.SOURCE) + Short.BYTES,
                        upper(Completions.SOURCE));
    }

    private static long lower(int word) {
        return (long) word * Long.BYTES;
    }

    private static long upper(int word) {
        return lower(word) + Integer.BYTES;
    }
}
