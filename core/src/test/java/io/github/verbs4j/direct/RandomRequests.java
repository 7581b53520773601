package io.github.verbs4j.direct;

import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.direct.Request.Range;
import io.github.verbs4j.direct.Request.Verb;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Valid requests with every field random. The model never carries them out, so the peer's side can be anything. */
final class RandomRequests {
    private static final int LONGEST_DATAGRAM = 1024;

    private final Random random;
    private final QueueKind kind;
    private final Lane.Shape shape;
    private boolean bound;

    RandomRequests(Random random, Lane.Shape shape) {
        this.random = random;
        this.shape = shape;
        kind = shape.kind();
    }

    /** Up to {@code most} sends for one post. */
    List<Request> sends(int most) {
        if (kind == QueueKind.RC && random.nextInt(20) == 0) {
            bound = !bound || random.nextInt(4) == 0;
            Range range = range(1 + random.nextInt(Lane.REGION_BYTES / 2));
            return List.of(request(bound ? Verb.BIND : Verb.INVALIDATE, List.of(range), SendFlags.NONE));
        }
        return Stream.generate(this::send).limit(count(most)).toList();
    }

    /** Up to {@code most} sends in all, of which some or all are prepared if the queue takes such. */
    Post mixedSends(int most) {
        if ((kind != QueueKind.RC && kind != QueueKind.UC) || random.nextInt(4) == 0) {
            return Post.plain(sends(most));
        }
        int count = count(most);
        List<Request> rest = count < most && random.nextBoolean() ? sends(most - count) : List.of();
        List<Request> added = new ArrayList<>();
        while (added.size() < count) {
            Request request = send();
            boolean maySignal = rest.isEmpty() && added.size() == count - 1;
            if (request.verb().canBePrepared()) {
                SendFlags flags = maySignal ? request.flags() : request.flags().with(SendFlags.UNSIGNALLED);
                added.add(single(request.verb(), request.length(), flags));
            }
        }
        return new Post(added, rest);
    }

    /** After a reset, which leaves the window with no binding to invalidate. */
    void forgetWindow() {
        bound = false;
    }

    List<Request> receives(int most) {
        return Stream.generate(() -> request(Verb.RECEIVE, ranges(0, longest()), SendFlags.NONE))
                .limit(count(most))
                .toList();
    }

    private int count(int most) {
        return random.nextBoolean() ? 1 : 1 + random.nextInt(most);
    }

    private Request send() {
        Verb verb = kind.sends().get(random.nextInt(kind.sends().size()));
        SendFlags flags = SendFlags.NONE;
        for (SendFlags flag : List.of(SendFlags.UNSIGNALLED, SendFlags.FENCE, SendFlags.SOLICITED)) {
            flags = random.nextInt(3) == 0 ? flags.with(flag) : flags;
        }
        if (verb.isAtomic()) {
            return request(verb, List.of(range(Long.BYTES)), flags);
        }
        return !verb.fetches() && shape.inline() >= kind.shortestSend() && random.nextBoolean()
                ? request(verb, ranges(kind.shortestSend(), shape.inline()), flags.with(SendFlags.INLINE))
                : request(verb, ranges(kind.shortestSend(), longest()), flags);
    }

    private int longest() {
        return List.of(40, 300, kind == QueueKind.UD ? LONGEST_DATAGRAM : Lane.REGION_BYTES / 2)
                .get(random.nextInt(3));
    }

    /** Some are empty. */
    private List<Range> ranges(int leastFirst, int mostInAll) {
        int count = random.nextBoolean() ? 1 : 1 + random.nextInt(shape.scatter());
        List<Range> ranges = new ArrayList<>();
        int left = mostInAll;
        for (int least = leastFirst; ranges.size() < count; least = 0) {
            int most = Math.max(least, left / (count - ranges.size()));
            ranges.add(range(random.nextInt(12) == 0 ? least : random.nextInt(least, most + 1)));
            left -= ranges.getLast().length();
        }
        return ranges;
    }

    /** One range of exactly this length. */
    Request single(Verb verb, int length, SendFlags flags) {
        return request(verb, List.of(range(length)), flags);
    }

    /** Up to the queue's most pieces, some of them empty or shared, for {@code count} buffers in one region. */
    List<PreparedReceives.Piece> pieces(int count) {
        return Stream.generate(() -> {
                    int length = random.nextInt(8) == 0 ? 0 : 1 + random.nextInt(40);
                    int stride = random.nextInt(4) == 0 ? 0 : length + random.nextInt(9);
                    return new PreparedReceives.Piece(
                            range(count * stride + length).offset(), stride, length);
                })
                .limit(1 + random.nextInt(shape.scatter()))
                .toList();
    }

    /** The plain receive that stands for one of those buffers. */
    Request receive(int index, List<PreparedReceives.Piece> pieces) {
        List<Range> ranges = pieces.stream()
                .map(piece -> new Range(0, (int) piece.offset() + index * piece.stride(), piece.length()))
                .toList();
        return new Request(Verb.RECEIVE, index, ranges, SendFlags.NONE, null, 0, 0, 0);
    }

    private Range range(int length) {
        return new Range(random.nextInt(Lane.REGIONS), random.nextInt(Lane.REGION_BYTES - length + 1), length);
    }

    private Request request(Verb verb, List<Range> ranges, SendFlags flags) {
        long address = random.nextLong() & (verb.isAtomic() ? -Long.BYTES : -1);
        return new Request(
                verb,
                random.nextLong(),
                ranges,
                flags,
                new RemoteBuffer(address, Lane.REGION_BYTES, random.nextInt()),
                random.nextInt(),
                random.nextLong(),
                random.nextLong());
    }
}
