import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.util.RegionSplitter;

/** TABLE REGIONS: makes the pre-split table that ImportTsv takes its regions and file settings from. */
public final class CreateTable {
  public static void main(String[] args) throws Exception {
    var family = ColumnFamilyDescriptorBuilder.newBuilder(new byte[] {'d'})
        .setCompressionType(Compression.Algorithm.SNAPPY)
        .setDataBlockEncoding(DataBlockEncoding.FAST_DIFF);
    var table = TableDescriptorBuilder.newBuilder(TableName.valueOf(args[0])).setColumnFamily(family.build());
    byte[][] splits = new RegionSplitter.HexStringSplit().split(Integer.parseInt(args[1]));
    try (Connection connection = ConnectionFactory.createConnection(HBaseConfiguration.create())) {
      connection.getAdmin().createTable(table.build(), splits);
    }
  }
}
