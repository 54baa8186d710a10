"""The lines of the report, in its order."""

from enum import Enum


class Line(Enum):
    HBULK_CSV = "hbulk, from CSV"
    HBULK_PARQUET = "hbulk, from Parquet"
    BOUNDED_CSV = "hbulk `--memory 128MiB`, from CSV"
    BOUNDED_PARQUET = "hbulk `--memory 128MiB`, from Parquet"
    BOUNDED_SCALED = "hbulk `--memory 128MiB`, from CSV, 10 times the rows"
    DUCKDB_CSV = "DuckDB, from CSV (sorted Parquet; no HFiles, no sync)"
    DUCKDB_PARQUET = "DuckDB, from Parquet"
    IMPORTTSV = "ImportTsv (key handed to it; no load, no sync)"
    SPARK = "Spark with HFileOutputFormat2 (no load, no sync)"
    HBULK_SORT = "hbulk's sort stage alone, in 8 GiB"
    EXTSORT = "`extsort`, in 8 GiB"
    BOUNDED_SORT = "hbulk's sort stage alone, in 128 MiB"
    BOUNDED_EXTSORT = "`extsort`, in 128 MiB"
    DISK_BUFFERED = "Synced write of as many bytes, buffered"
    DISK_DIRECT = "Synced write of as many bytes, `O_DIRECT`"

    HBULK_PUTS = "hbulk `import --method put --write-buffer 5MiB`"
    HBASE_PUTS = "BufferedMutator of 5 MiB (key handed to it; no sync)"
    HBULK_SCAN = "hbulk `scan --format jsonl`"
    HBULK_SCAN_OF_PUTS = "hbulk `scan --format jsonl`, straight after the puts"
    HBASE_SCAN = "HBase's scan (compacted; prints nothing)"
    HBASE_PARALLEL_SCAN = "HBase's scan, with a scanner for each core"
    HBULK_COUNT = "hbulk `count`, from the manifest"
    HBULK_COUNT_BY_SCAN = "hbulk `count --column d:call_id`, which must scan"
    HBULK_COUNT_OF_PUTS = "hbulk `count`, straight after the puts"
    ROW_COUNTER = "RowCounter (compacted)"
