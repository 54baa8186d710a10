import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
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
    admin.createTable(TableDescriptorBuilder.newBuilder(name(request)).setColumnFamily(family.build()).build(), splits);
    return List.of();
  }

  /** Bulk loads {@code folder}, as completebulkload does. */
  List<String> load(Judge.Request request) throws IOException {
    Configuration conf = new Configuration(connection.getConfiguration());
    conf.setBoolean(BulkLoadHFiles.ALWAYS_COPY_FILES, true);
    BulkLoadHFiles.create(conf).bulkLoad(name(request), new Path("file://" + request.text("folder")));
    return List.of();
  }

  /** Sends the body's cells as puts and deletes, then flushes them to store files. */
  List<String> flush(Judge.Request request) throws IOException, InterruptedException {
    List<Mutation> mutations = new ArrayList<>();
    for (String line : request.body()) {
      Cell cell = CellText.parse(line);
      byte[] row = CellUtil.cloneRow(cell);
      mutations.add(cell.getType() == Cell.Type.Put ? new Put(row).add(cell) : new Delete(row).add(cell));
    }
    try (Table table = connection.getTable(name(request))) {
      table.batch(mutations, new Object[mutations.size()]);
    }
    admin.flush(name(request));
    return List.of();
  }

  /** Asks for a major compaction if {@code start} is set, and answers whether one is running. */
  List<String> compact(Judge.Request request) throws IOException {
    if (request.flag("start")) {
      admin.majorCompact(name(request));
    }
    return List.of(admin.getCompactionState(name(request)) == CompactionState.NONE ? "idle" : "running");
  }

  /**
   * The newest version of every cell with a timestamp in [{@code since}, {@code until}). The rows of a
   * {@code reverse} scan are turned round again, so that both kinds read alike.
   */
  List<String> scan(Judge.Request request) throws IOException {
    List<Result> rows = new ArrayList<>();
    Scan scan = new Scan().setReversed(request.flag("reverse"));
    scan.setTimeRange(request.number("since"), request.number("until"));
    try (Table table = connection.getTable(name(request)); ResultScanner scanner = table.getScanner(scan)) {
      scanner.forEach(rows::add);
    }
    if (scan.isReversed()) {
      Collections.reverse(rows);
    }
    return cells(rows);
  }

  /** One get for each body line: a row, then any columns. */
  List<String> get(Judge.Request request) throws IOException {
    List<Get> gets = new ArrayList<>();
    for (String line : request.body()) {
      String[] words = line.split("\t");
      Get get = new Get(Bytes.toBytesBinary(words[0]));
      Arrays.stream(words).skip(1).map(CellText::column).forEach(column -> get.addColumn(column[0], column[1]));
      gets.add(get);
    }
    List<Result> rows = new ArrayList<>();
    try (Table table = connection.getTable(name(request))) {
      for (int from = 0; from < gets.size(); from += GETS_PER_CALL) {
        Collections.addAll(rows, table.get(gets.subList(from, Math.min(from + GETS_PER_CALL, gets.size()))));
      }
    }
    return cells(rows);
  }

  private static List<String> cells(List<Result> rows) {
    return rows.stream().filter(row -> !row.isEmpty()).flatMap(row -> row.listCells().stream())
        .map(CellText::format).toList();
  }

  private static TableName name(Judge.Request request) {
    return TableName.valueOf(request.text("table"));
  }
}
