package io.github.verbs4j.direct;

import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_CQ;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_QP;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_RWQ;
import static io.github.verbs4j.bindings.generated.Constants.MLX5DV_OBJ_SRQ;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.Resource;
import io.github.verbs4j.WorkQueue;
import io.github.verbs4j.bindings.generated.Libmlx5;
import io.github.verbs4j.bindings.generated.mlx5dv_cq;
import io.github.verbs4j.bindings.generated.mlx5dv_obj;
import io.github.verbs4j.bindings.generated.mlx5dv_qp;
import io.github.verbs4j.bindings.generated.mlx5dv_rwq;
import io.github.verbs4j.bindings.generated.mlx5dv_srq;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * One of the card's rings, as {@code mlx5dv_init_obj} hands it out. The tests find it by themselves, and share no code
 * with the direct path.
 *
 * @param record its words of the doorbell record
 * @param register a send ring's doorbell register, with both its halves; else empty
 */
record Ring(MemorySegment entries, int stride, MemorySegment record, MemorySegment register) {
    static final ValueLayout.OfInt BIG_INT = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

    /** The size of each half of a BlueFlame register. Any other register is watched for as far. */
    static final int HALF_REGISTER = 256;

    private static Ring of(MemorySegment entries, int count, int stride, MemorySegment record) {
        return new Ring(entries.reinterpret((long) count * stride), stride, record.reinterpret(8), MemorySegment.NULL);
    }

    static Ring ofSends(QueuePair pair) {
        MemorySegment found = describe(pair, MLX5DV_OBJ_QP(), mlx5dv_obj.qp$offset(), mlx5dv_qp.sizeof());
        MemorySegment sends = mlx5dv_qp.sq(found);
        MemorySegment register = mlx5dv_qp.bf(found);
        assertThat(mlx5dv_qp.bf.size(register)).isIn(0, HALF_REGISTER);
        int stride = mlx5dv_qp.sq.stride(sends);
        return new Ring(
                mlx5dv_qp.sq.buf(sends).reinterpret((long) mlx5dv_qp.sq.wqe_cnt(sends) * stride),
                stride,
                mlx5dv_qp.dbrec(found).reinterpret(8).asSlice(Integer.BYTES),
                mlx5dv_qp.bf.reg(register).reinterpret(2 * HALF_REGISTER));
    }

    static Ring ofReceives(RequestQueue queue) {
        if (queue instanceof QueuePair) {
            MemorySegment found = describe(queue, MLX5DV_OBJ_QP(), mlx5dv_obj.qp$offset(), mlx5dv_qp.sizeof());
            MemorySegment ring = mlx5dv_qp.rq(found);
            return of(
                    mlx5dv_qp.rq.buf(ring),
                    mlx5dv_qp.rq.wqe_cnt(ring),
                    mlx5dv_qp.rq.stride(ring),
                    mlx5dv_qp.dbrec(found));
        }
        if (queue instanceof WorkQueue) {
            MemorySegment found = describe(queue, MLX5DV_OBJ_RWQ(), mlx5dv_obj.rwq$offset(), mlx5dv_rwq.sizeof());
            return of(
                    mlx5dv_rwq.buf(found),
                    mlx5dv_rwq.wqe_cnt(found),
                    mlx5dv_rwq.stride(found),
                    mlx5dv_rwq.dbrec(found));
        }
        // While nothing is posted, the free list of a shared queue ends halfway. libmlx5 keeps the other half to rotate
        // in after page faults.
        MemorySegment found = describe(queue, MLX5DV_OBJ_SRQ(), mlx5dv_obj.srq$offset(), mlx5dv_srq.sizeof());
        return of(
                mlx5dv_srq.buf(found),
                2 * (mlx5dv_srq.tail(found) + 1),
                mlx5dv_srq.stride(found),
                mlx5dv_srq.dbrec(found));
    }

    static Ring ofCompletions(CompletionQueue queue) {
        MemorySegment found = describe(queue, MLX5DV_OBJ_CQ(), mlx5dv_obj.cq$offset(), mlx5dv_cq.sizeof());
        return of(mlx5dv_cq.buf(found), mlx5dv_cq.cqe_cnt(found), mlx5dv_cq.cqe_size(found), mlx5dv_cq.dbrec(found));
    }

    private static MemorySegment describe(Resource resource, int type, long place, long size) {
        Arena arena = Arena.ofAuto();
        MemorySegment found = arena.allocate(size, Long.BYTES);
        MemorySegment objects = mlx5dv_obj.allocate(arena);
        objects.set(ValueLayout.ADDRESS, place, resource.nativePointer());
        objects.set(ValueLayout.ADDRESS, place + Long.BYTES, found);
        assertThat(Libmlx5.mlx5dv_init_obj(objects, type)).isZero();
        return found;
    }

    int count() {
        return (int) (entries.byteSize() / stride);
    }

    MemorySegment entry(int position) {
        return entries.asSlice((long) (position & (count() - 1)) * stride, stride);
    }

    /** How far the card has been told that software has come. */
    int counter() {
        return record.get(BIG_INT, 0);
    }
}
