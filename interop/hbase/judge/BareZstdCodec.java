import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.hadoop.io.compress.CompressionInputStream;
import org.apache.hadoop.io.compress.CompressionOutputStream;
import org.apache.hadoop.io.compress.Compressor;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.io.compress.DefaultCodec;

/**
 * Stands in for Hadoop's ZStandardCodec, whose native library is not on Maven: each payload is one plain stream of
 * libzstd, with no framing round it. The superclass's zlib compressors, which HBase hands in, go unused.
 */
public final class BareZstdCodec extends DefaultCodec {
  @Override
  public CompressionInputStream createInputStream(InputStream source, Decompressor unused) throws IOException {
    return new CompressionInputStream(new ZstdInputStream(source)) {
      @Override
      public int read() throws IOException {
        return in.read();
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return in.read(bytes, offset, length);
      }

      @Override
      public void resetState() {}
    };
  }

  @Override
  public CompressionOutputStream createOutputStream(OutputStream sink, Compressor unused) {
    return new CompressionOutputStream(sink) {
      private final ByteArrayOutputStream payload = new ByteArrayOutputStream();

      @Override
      public void write(int oneByte) {
        payload.write(oneByte);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) {
        payload.write(bytes, offset, length);
      }

      @Override
      public void finish() throws IOException {
        ByteArrayOutputStream frame = new ByteArrayOutputStream();
        try (OutputStream zstd = new ZstdOutputStream(frame)) {
          payload.writeTo(zstd);
        }
        frame.writeTo(out);
      }

      @Override
      public void resetState() {
        payload.reset();
      }
    };
  }
}
