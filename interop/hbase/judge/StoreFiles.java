import java.io.DataInput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.ArrayBackedTag;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.PrivateCellUtil;
import org.apache.hadoop.hbase.Tag;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.CompoundBloomFilter;
import org.apache.hadoop.hbase.io.hfile.HFile;
import org.apache.hadoop.hbase.io.hfile.HFileBlockIndex;
import org.apache.hadoop.hbase.io.hfile.HFileContextBuilder;
import org.apache.hadoop.hbase.io.hfile.HFileScanner;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.regionserver.HStoreFile;
import org.apache.hadoop.hbase.regionserver.StoreFileWriter;
import org.apache.hadoop.hbase.util.BloomFilterFactory;
import org.apache.hadoop.hbase.util.BloomFilterUtil;
import org.apache.hadoop.hbase.util.Bytes;

/** The judge's commands that use HBase's file reader and writer, with no server. Each names its {@code file}. */
final class StoreFiles {
  /** Tag types from here up are left to applications. */
  private static final int CUSTOM_TAG = 65;

  private final Configuration conf;
  private final FileSystem fs;

  StoreFiles(Configuration conf) throws IOException {
    this.conf = conf;
    this.fs = FileSystem.getLocal(conf).getRawFileSystem();
  }

  /**
   * Sorts the body's cells and writes them, with small index and Bloom chunks so that a small file has many.
   * {@code tags} and {@code mvcc} give cells made-up ones; {@code packed} turns on tag compression.
   */
  List<String> write(Judge.Request request) throws IOException {
    Configuration small = new Configuration(conf);
    small.setInt(HFileBlockIndex.MAX_CHUNK_SIZE_KEY, 256);
    small.setInt(BloomFilterFactory.IO_STOREFILE_BLOOM_BLOCK_SIZE, 256);
    small.setInt(BloomFilterUtil.PREFIX_LENGTH_KEY, 3);
    var context = new HFileContextBuilder()
        .withCompression(request.choice("compression", Compression.Algorithm.class))
        .withDataBlockEncoding(request.choice("encoding", DataBlockEncoding.class))
        .withIncludesTags(request.flag("tags"))
        .withCompressTags(request.flag("packed"))
        .withIncludesMvcc(request.flag("mvcc"))
        .withBlockSize((int) request.number("block_size"));
    StoreFileWriter writer = new StoreFileWriter.Builder(small, fs).withFilePath(path(request))
        .withFileContext(context.build()).withBloomType(request.choice("bloom", BloomType.class)).build();

    List<KeyValue> cells = request.body().stream().map(CellText::parse).sorted(CellComparator.getInstance()).toList();
    Random random = new Random(1);
    // Falling, as equal keys must be; and large enough to need several bytes.
    long newest = 100L * cells.size();
    long sequence = newest;
    for (KeyValue plain : cells) {
      Cell cell = request.flag("tags") ? PrivateCellUtil.createCell(plain, tags(random)) : plain;
      if (request.flag("mvcc")) {
        PrivateCellUtil.setSequenceId(cell, sequence -= 100);
      }
      writer.append(cell);
    }
    writer.appendMetadata(newest, false);
    writer.close();
    return List.of();
  }

  /** Up to two, of so many kinds that tag compression has to forget some. */
  private static List<Tag> tags(Random random) {
    List<Tag> tags = new ArrayList<>();
    for (int left = random.nextInt(3); left > 0; left--) {
      int label = random.nextInt(300);
      tags.add(new ArrayBackedTag((byte) (CUSTOM_TAG + left), ("tag" + label).repeat(label % 60 == 0 ? 30 : 1)));
    }
    return tags;
  }

  /** Every cell, markers and old versions included. */
  List<String> read(Judge.Request request) throws IOException {
    List<String> cells = new ArrayList<>();
    try (HFile.Reader reader = open(request); HFileScanner scanner = reader.getScanner(conf, false, true)) {
      for (boolean more = scanner.seekTo(); more; more = scanner.next()) {
        cells.add(CellText.format(scanner.getCell()));
      }
    }
    return cells;
  }

  /** NAME=VALUE lines on a file that has cells. */
  List<String> describe(Judge.Request request) throws IOException {
    try (HFile.Reader reader = open(request)) {
      CompoundBloomFilter filter = filter(reader);
      return List.of(
          "compression=" + reader.getTrailer().getCompressionCodec(),
          "encoding=" + reader.getDataBlockEncoding(),
          "bloom=" + bloomType(reader),
          "bloom_chunks=" + (filter == null ? 0 : filter.getNumChunks()),
          "index_levels=" + reader.getTrailer().getNumDataIndexLevels(),
          "tags=" + reader.getFileContext().isIncludesTags(),
          "mvcc=" + reader.hasMVCCInfo(),
          "first_row=" + Bytes.toStringBinary(reader.getFirstRowKey().orElseThrow()),
          "middle_row=" + Bytes.toStringBinary(CellUtil.cloneRow(reader.midKey().orElseThrow())),
          "last_row=" + Bytes.toStringBinary(reader.getLastRowKey().orElseThrow()));
    }
  }

  /** How many of the body's lines, each a row and a column, the file's Bloom filter lets through. */
  List<String> probe(Judge.Request request) throws IOException {
    try (HFile.Reader reader = open(request)) {
      CompoundBloomFilter filter = filter(reader);
      BloomType type = bloomType(reader);
      long passed = request.body().stream().map(line -> line.split("\t")).filter(words -> {
        byte[] row = Bytes.toBytesBinary(words[0]);
        byte[] qualifier = CellText.column(words[1])[1];
        return type == BloomType.ROWCOL
            ? filter.contains(PrivateCellUtil.createFirstOnRow(row, new byte[0], qualifier), null, type)
            : filter.contains(row, 0, row.length, null);
      }).count();
      return List.of(Long.toString(passed));
    }
  }

  private static CompoundBloomFilter filter(HFile.Reader reader) throws IOException {
    DataInput meta = reader.getGeneralBloomFilterMetadata();
    return meta == null ? null : (CompoundBloomFilter) BloomFilterFactory.createFromMeta(meta, reader);
  }

  private static BloomType bloomType(HFile.Reader reader) {
    byte[] name = reader.getHFileInfo().get(HStoreFile.BLOOM_FILTER_TYPE_KEY);
    return name == null ? BloomType.NONE : BloomType.valueOf(Bytes.toString(name));
  }

  private HFile.Reader open(Judge.Request request) throws IOException {
    return HFile.createReader(fs, path(request), conf);
  }

  private static Path path(Judge.Request request) {
    return new Path("file://" + request.text("file"));
  }
}
