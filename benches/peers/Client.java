import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.RegionMetrics;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.BufferedMutator;
import org.apache.hadoop.hbase.client.BufferedMutatorParams;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * HBase's own client at work: puts TABLE KEYED.tsv COLUMN,COLUMN... | settle TABLE | scan TABLE THREADS |
 * gets TABLE KEYED.tsv. It prints one JSON object, whose time leaves out the JVM's start and the connection.
 */
public final class Client {
  private static final byte[] FAMILY = {'d'};
  private static final int WRITE_BUFFER = 5 << 20;
  private static final int KEYS = 1000;
  /** The first half of them warms the block cache and both JVMs. */
  private static final int GET_PASSES = 10;

  private final Connection connection;
  private final TableName name;

  private Client(Connection connection, TableName name) {
    this.connection = connection;
    this.name = name;
  }

  public static void main(String[] args) throws Exception {
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create())) {
      var client = new Client(connection, TableName.valueOf(args[1]));
      connection.getRegionLocator(client.name).getAllRegionLocations();
      long start = System.nanoTime();
      String result = switch (args[0]) {
        case "puts" -> "\"rows\": " + client.puts(Path.of(args[2]), Bytes.toByteArrays(args[3].split(",")));
        case "settle" -> "\"files\": " + client.settle();
        case "scan" -> "\"rows\": " + client.scan(Integer.parseInt(args[2]));
        case "gets" -> "\"hits\": " + client.gets(Path.of(args[2]), "")
            + ", \"misses\": " + client.gets(Path.of(args[2]), "?");
        default -> throw new IllegalArgumentException("unknown command " + args[0]);
      };
      System.out.println("{" + result + ", \"seconds\": " + (System.nanoTime() - start) / 1e9 + "}");
    }
  }

  private long puts(Path input, byte[][] qualifiers) throws IOException {
    long rows = 0;
    var params = new BufferedMutatorParams(name).writeBufferSize(WRITE_BUFFER);
    try (BufferedMutator out = connection.getBufferedMutator(params);
        BufferedReader in = Files.newBufferedReader(input)) {
      for (String line; (line = in.readLine()) != null; rows++) {
        String[] fields = line.split("\t", -1);
        Put put = new Put(Bytes.toBytes(fields[0]));
        for (int i = 1; i < fields.length; i++) {
          if (!fields[i].isEmpty()) {
            put.addColumn(FAMILY, qualifiers[i - 1], Bytes.toBytes(fields[i]));
          }
        }
        out.mutate(put);
      }
    }
    return rows;
  }

  /** Leaves the table as HBase reads it fastest: in one file for each region, with no compaction running. */
  private int settle() throws IOException, InterruptedException {
    try (Admin admin = connection.getAdmin()) {
      admin.flush(name);
      while (true) {
        if (admin.getCompactionState(name) == CompactionState.NONE) {
          List<RegionMetrics> regions = new ArrayList<>();
          for (ServerName server : admin.getRegionServers()) {
            regions.addAll(admin.getRegionMetrics(server, name));
          }
          if (regions.stream().allMatch(region -> region.getStoreFileCount() <= 1)) {
            return regions.stream().mapToInt(RegionMetrics::getStoreFileCount).sum();
          }
          admin.majorCompact(name);
        }
        Thread.sleep(1000);
      }
    }
  }

  /** Each thread takes one region after another. */
  private long scan(int threads) throws Exception {
    List<Callable<Long>> scans = new ArrayList<>();
    try (Admin admin = connection.getAdmin()) {
      admin.getRegions(name).forEach(region -> scans.add(() -> scanRegion(region)));
    }
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    try {
      long rows = 0;
      for (Future<Long> scan : pool.invokeAll(scans)) {
        rows += scan.get();
      }
      return rows;
    } finally {
      pool.shutdown();
    }
  }

  private long scanRegion(RegionInfo region) throws IOException {
    Scan scan = new Scan().withStartRow(region.getStartKey()).withStopRow(region.getEndKey()).setCacheBlocks(false);
    try (Table table = connection.getTable(name); ResultScanner scanner = table.getScanner(scan)) {
      long rows = 0;
      while (scanner.next() != null) {
        rows++;
      }
      return rows;
    }
  }

  /** Gets the input's first keys. With a suffix, none of them may be found. */
  private String gets(Path input, String suffix) throws IOException {
    try (Table table = connection.getTable(name); Stream<String> lines = Files.lines(input)) {
      List<byte[]> keys = lines.limit(KEYS).map(line -> Bytes.toBytes(line.split("\t")[0] + suffix)).toList();
      long[] nanos = new long[GET_PASSES * keys.size()];
      for (int i = 0; i < nanos.length; i++) {
        byte[] key = keys.get(i % keys.size());
        long start = System.nanoTime();
        if (table.get(new Get(key)).isEmpty() == suffix.isEmpty()) {
          throw new IOException("the get of " + Bytes.toStringBinary(key) + " went wrong");
        }
        nanos[i] = System.nanoTime() - start;
      }
      long[] warm = Arrays.stream(nanos).skip(nanos.length / 2).sorted().toArray();
      return "{\"p50\": " + warm[warm.length / 2] / 1e3 + ", \"p99\": " + warm[warm.length * 99 / 100] / 1e3 + "}";
    }
  }
}
