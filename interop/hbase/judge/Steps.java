import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Append;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptor;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.exceptions.MergeRegionException;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * The judge's command {@code step}: one step of a history, named by {@code do}, which has finished when the answer
 * comes. Its tables are compacted only on request.
 */
final class Steps {
  private static final int MERGE_TRIES = 200;
  private static final byte[] ALL_FAMILIES = {};

  private final Connection connection;
  private final Admin admin;

  Steps(Connection connection) throws IOException {
    this.connection = connection;
    this.admin = connection.getAdmin();
  }

  List<String> play(Judge.Request request) throws Exception {
    TableName name = request.table();
    try (Table table = connection.getTable(name)) {
      switch (request.text("do")) {
        case "create" -> create(request);
        case "write" -> table.batch(List.of(CellText.mutation(request.body().get(0))), new Object[1]);
        case "delete_row" -> table.delete(new Delete(request.bytes("row"), request.number("timestamp")));
        case "increment" -> table.incrementColumnValue(
            request.bytes("row"), request.bytes("family"), request.bytes("qualifier"), request.number("operand"));
        case "append" -> table.append(new Append(request.bytes("row"))
            .addColumn(request.bytes("family"), request.bytes("qualifier"), request.bytes("operand")));
        case "flush" -> admin.flush(name);
        case "compact" -> {
          for (RegionInfo region : regions(table)) {
            compact(table, region.getStartKey(), request.flag("major"), request.bytes("family"));
          }
        }
        case "alter" -> alter(table, request.body().get(0));
        case "drop_family" -> admin.deleteColumnFamily(name, request.bytes("family"));
        case "split" -> split(table, request.bytes("row"));
        case "merge" -> merge(table, request.bytes("row"));
        case "disable" -> admin.disableTable(name);
        case "enable" -> admin.enableTable(name);
        case "truncate" -> admin.truncateTable(name, request.flag("preserve"));
        case "drop" -> admin.deleteTable(name);
        default -> throw new IllegalArgumentException("unknown step " + request.text("do"));
      }
    }
    return List.of();
  }

  /** The body holds the families, and {@code splits} the split keys with commas between. */
  private void create(Judge.Request request) throws IOException {
    var table = TableDescriptorBuilder.newBuilder(request.table())
        .setCompactionEnabled(false)
        .setCoprocessor(CompactOnRequest.class.getName())
        .setValue("hbase.hstore.compaction.max", "1000")
        .setValue("hbase.hstore.blockingStoreFiles", "1000")
        .setValue("hbase.store.delete.expired.storefile", "false");
    request.body().forEach(line -> table.setColumnFamily(family(line)));
    String splits = request.text("splits");
    admin.createTable(table.build(), splits.isEmpty() ? null : Bytes.toBinaryByteArrays(splits.split(",")));
  }

  /** From a line of the name, then every NAME=VALUE that is not to have its default. */
  private static ColumnFamilyDescriptor family(String line) {
    String[] words = line.split("\t");
    var family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(words[0]));
    for (int i = 1; i < words.length; i++) {
      String[] pair = words[i].split("=", 2);
      family.setValue(pair[0], pair[1]);
    }
    return family.build();
  }

  private void alter(Table table, String line) throws IOException {
    ColumnFamilyDescriptor family = family(line);
    if (table.getDescriptor().hasColumnFamily(family.getName())) {
      admin.modifyColumnFamily(table.getName(), family);
    } else {
      admin.addColumnFamily(table.getName(), family);
    }
  }

  /** Compacts the region that holds {@code row}. */
  private static void compact(Table table, byte[] row, boolean major, byte[] family) throws IOException {
    table.get(new Get(row.length == 0 ? new byte[1] : row)
        .setAttribute(CompactOnRequest.MAJOR, Bytes.toBytes(major)).setAttribute(CompactOnRequest.FAMILY, family));
  }

  /** Compacts the new regions, as hbulk does. HBase does so by itself, unless no file had to be cut. */
  private void split(Table table, byte[] row) throws Exception {
    RegionInfo parent = regions(table).stream().filter(region -> region.containsRow(row)).findAny().orElseThrow();
    admin.splitRegionAsync(parent.getRegionName(), row).get();
    compact(table, parent.getStartKey(), true, ALL_FAMILIES);
    compact(table, row, true, ALL_FAMILIES);
  }

  /** Joins the region that starts at {@code row} to the one before it. */
  private void merge(Table table, byte[] row) throws Exception {
    byte[][] pair = regions(table).stream()
        .filter(region -> Bytes.equals(region.getEndKey(), row) || Bytes.equals(region.getStartKey(), row))
        .map(RegionInfo::getEncodedNameAsBytes).toArray(byte[][]::new);
    for (int tries = 1; ; tries++) {
      try {
        admin.mergeRegionsAsync(pair, false).get();
        break;
      } catch (ExecutionException | MergeRegionException refusal) {
        // A region that came of a merge cannot merge again until the janitor has forgotten its parents.
        if (tries == MERGE_TRIES) {
          throw refusal;
        }
        admin.runCatalogJanitor();
        Thread.sleep(50);
      }
    }
    compact(table, row, true, ALL_FAMILIES);
  }

  private List<RegionInfo> regions(Table table) throws IOException {
    return admin.getRegions(table.getName());
  }
}
