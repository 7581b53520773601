package io.github.verbs4j.internal.path;

/** A writer that only {@linkplain #post posts} lists. It gathers the requests that are written into one. */
public abstract class StagingWriter extends RequestWriter {
    private Requests staged = new Requests(0, Requests.SEND_WORDS, 1);
    private long firstId;

    @Override
    public void admit(int capacity) {
        if (capacity * Requests.SEND_WORDS > staged.words.length) {
            Requests larger = new Requests(capacity, Requests.SEND_WORDS, 1);
            System.arraycopy(staged.words, 0, larger.words, 0, staged.words.length);
            staged = larger;
        }
    }

    @Override
    public final void write(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        long[] words = staged.words;
        int at = written * Requests.SEND_WORDS;
        words[at + Requests.HEADER] = header;
        words[at + Requests.ADDRESS] = address;
        words[at + Requests.RANGE] = range;
        words[at + Requests.REMOTE_ADDRESS] = remoteAddress;
        words[at + Requests.REMOTE_KEY] = remoteKey;
        firstId = written == 0 ? id & ~RequestId.KIND : firstId;
        written++;
    }

    @Override
    public final void signalLast(long id) {
        int place = (written - 1) * Requests.SEND_WORDS + Requests.HEADER;
        staged.words[place] = Requests.withSignal(staged.words[place] & ~RequestId.KIND) | (id & RequestId.KIND);
    }

    @Override
    public final int submit(int count) {
        staged.count = count;
        int result = post(staged, firstId);
        written = 0;
        return result;
    }
}
