import java.io.IOException;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Mutation;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.util.Bytes;

/** A cell as a line of {@code hbulk scan --format cells}: row, family:qualifier, timestamp, type and value. */
final class CellText {
  private CellText() {}

  static String format(Cell cell) {
    return String.join("\t",
        Bytes.toStringBinary(CellUtil.cloneRow(cell)),
        Bytes.toStringBinary(CellUtil.cloneFamily(cell)) + ":" + Bytes.toStringBinary(CellUtil.cloneQualifier(cell)),
        Long.toString(cell.getTimestamp()),
        cell.getType().toString(),
        Bytes.toStringBinary(CellUtil.cloneValue(cell)));
  }

  static KeyValue parse(String line) {
    String[] fields = line.split("\t", -1);
    byte[][] column = column(fields[1]);
    return new KeyValue(Bytes.toBytesBinary(fields[0]), column[0], column[1], Long.parseLong(fields[2]),
        KeyValue.Type.valueOf(fields[3]), Bytes.toBytesBinary(fields[4]));
  }

  /** The put or the delete that writes the line's cell. */
  static Mutation mutation(String line) throws IOException {
    Cell cell = parse(line);
    byte[] row = CellUtil.cloneRow(cell);
    return cell.getType() == Cell.Type.Put ? new Put(row).add(cell) : new Delete(row).add(cell);
  }

  /** The family and the qualifier. */
  static byte[][] column(String text) {
    String[] parts = text.split(":", 2);
    return new byte[][] {Bytes.toBytesBinary(parts[0]), Bytes.toBytesBinary(parts[1])};
  }
}
