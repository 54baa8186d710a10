import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.tool.BulkLoadHFiles;
import org.apache.hadoop.hbase.util.Bytes;

/** The judge's commands that go through the server. Each names its {@code table}. */
final class Tables {
  private static final int GETS_PER_CALL = 1000;

  private final Connection connection;
  private final Admin admin;

  Tables(Connection connection) throws IOException {
    this.connection = connection;
    this.admin = connection.getAdmin();
  }

  /** Makes a table of one family. The body holds its split keys. */
  List<String> create(Judge.Request request) throws IOException {
    var family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(request.text("family")))
        .setCompressionType(request.choice("compression", Compression.Algorithm.class))
        .setDataBlockEncoding(request.choice("encoding", DataBlockEncoding.class))
        .setBloomFilterType(request.choice("bloom", BloomType.class))
        .setMaxVersions((int) request.number("versions"));
    byte[][] splits = request.body().stream().map(Bytes::toBytesBinary).toArray(byte[][]::new);
    var table = TableDescriptorBuilder.newBuilder(request.table()).setColumnFamily(family.build());
    admin.createTable(table.build(), splits);
    return List.of();
  }

  /** Bulk loads {@code folder}, as completebulkload does. */
  List<String> load(Judge.Request request) throws IOException {
    Configuration conf = new Configuration(connection.getConfiguration());
    conf.setBoolean(BulkLoadHFiles.ALWAYS_COPY_FILES, true);
    BulkLoadHFiles.create(conf).bulkLoad(request.table(), new Path("file://" + request.text("folder")));
    return List.of();
  }

  /** Sends the body's cells as puts and deletes, then flushes them to store files. */
  List<String> flush(Judge.Request request) throws IOException, InterruptedException {
    List<Mutation> mutations = new ArrayList<>();
    for (String line : request.body()) {
      mutations.add(CellText.mutation(line));
    }
    try (Table table = connection.getTable(request.table())) {
      table.batch(mutations, new Object[mutations.size()]);
    }
    admin.flush(request.table());
    return List.of();
  }

  /** Asks for a major compaction if {@code start} is set, and answers whether one is running. */
  List<String> compact(Judge.Request request) throws IOException {
    if (request.flag("start")) {
      admin.majorCompact(request.table());
    }
    return List.of(admin.getCompactionState(request.table()) == CompactionState.NONE ? "idle" : "running");
  }

  /**
   * Up to so many {@code versions} with a timestamp in [{@code since}, {@code until}), from {@code start} to
   * {@code stop}, of the body's families and columns. It may be {@code raw}, and in {@code reverse}.
   */
  List<String> scan(Judge.Request request) throws IOException {
    Scan scan = new Scan().withStartRow(request.bytes("start")).withStopRow(request.bytes("stop"));
    scan.setReversed(request.flag("reverse")).setRaw(request.flag("raw")).readVersions((int) request.number("versions"));
    scan.setTimeRange(request.number("since"), request.number("until"));
    request.body().forEach(column -> select(column, scan::addFamily, scan::addColumn));
    List<Result> rows = new ArrayList<>();
    try (Table table = connection.getTable(request.table()); ResultScanner scanner = table.getScanner(scan)) {
      scanner.forEach(rows::add);
    }
    return cells(rows);
  }

  /** One get for each body line: a row, then any families and columns. Versions and times are as in a scan. */
  List<String> get(Judge.Request request) throws IOException {
    List<Get> gets = new ArrayList<>();
    for (String line : request.body()) {
      String[] words = line.split("\t");
      Get get = new Get(Bytes.toBytesBinary(words[0])).readVersions((int) request.number("versions"));
      Arrays.stream(words).skip(1).forEach(column -> select(column, get::addFamily, get::addColumn));
      gets.add(get.setTimeRange(request.number("since"), request.number("until")));
    }
    List<Result> rows = new ArrayList<>();
    try (Table table = connection.getTable(request.table())) {
      for (int from = 0; from < gets.size(); from += GETS_PER_CALL) {
        Collections.addAll(rows, table.get(gets.subList(from, Math.min(from + GETS_PER_CALL, gets.size()))));
      }
    }
    return cells(rows);
  }

  private static void select(String text, Consumer<byte[]> addFamily, BiConsumer<byte[], byte[]> addColumn) {
    if (text.contains(":")) {
      byte[][] column = CellText.column(text);
      addColumn.accept(column[0], column[1]);
    } else {
      addFamily.accept(Bytes.toBytesBinary(text));
    }
  }

  private static List<String> cells(List<Result> rows) {
    return rows.stream().filter(row -> !row.isEmpty()).flatMap(row -> row.listCells().stream())
        .map(CellText::format).toList();
  }
}
