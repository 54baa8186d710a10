"""What a user would pick in place of hbulk, each tuned as an expert would tune it."""

import importlib.util
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from . import PROJECT
from .data import ID, Data, duckdb_command, quoted, sql
from .lines import Line
from .measure import BenchError, Case, Sample, cores, run, timed, warm

_HBASE = PROJECT / "interop/hbase/hbase"
_SOURCES = PROJECT / "benches/peers"
_HEAP = "8g"
REGIONS = 8


def duckdb(line: Line, source: Path, data: Data) -> Case:
    """The same key and the same sort, with all the memory that it wants."""

    def case(folder: Path) -> dict[Line, Sample]:
        out = quoted(folder / "out.parquet")
        rows = f"select md5({ID}::varchar)[:8] || {ID} _key, * from {quoted(source)} order by _key"
        warm(source)
        sample, _ = timed(*duckdb_command(f"copy ({rows}) to {out} (compression snappy)"), cwd=folder)
        if (written := int(sql(f"select count(*) from {out}"))) != data.rows:
            raise BenchError(f"DuckDB wrote {written} rows of {data.rows}")
        return {line: sample.with_output(folder)}

    return case


@contextmanager
def server(folder: Path) -> Iterator[list[object]]:
    """Runs HBase with an empty table `t`, and gives the start of a command that runs a Java class against it."""
    hbase: list[object] = ["env", f"HBASE_HEAP={_HEAP}", _HBASE]
    run(*hbase, "compile", folder, _SOURCES / "CreateTable.java", _SOURCES / "Client.java")
    try:
        run(*hbase, "start", folder)
        run(*hbase, "run", folder, "CreateTable", "t", REGIONS)
        yield [*hbase, "run", folder]
    finally:
        run(*hbase, "stop", folder)


def mapreduce_options(settings: Mapping[str, object]) -> list[str]:
    """For a job on all cores."""
    tasks = {f"mapreduce.local.{stage}.tasks.maximum": cores() for stage in ("map", "reduce")}
    return [f"-D{name}={value}" for name, value in {**tasks, **settings}.items()]


def importtsv(data: Data) -> Case:
    """The server runs only meanwhile, so that it takes nothing from the other cases."""
    tsv = data.write_keyed_tsv()
    settings = {
        "mapreduce.task.io.sort.mb": 1024,
        "mapreduce.input.fileinputformat.split.minsize": 170_000_000,
        "importtsv.columns": ",".join(["HBASE_ROW_KEY", *(f"d:{column}" for column in data.columns())]),
        # It sorts lines, not cells, and is 1.4 times as fast as the default mapper.
        "importtsv.mapper.class": "org.apache.hadoop.hbase.mapreduce.TsvImporterTextMapper",
    }

    def case(folder: Path) -> dict[Line, Sample]:
        out = folder / "hfiles"
        options = mapreduce_options(settings | {"importtsv.bulk.output": out})
        with server(folder / "hbase") as hbase:
            warm(tsv)
            sample, _ = timed(*hbase, "org.apache.hadoop.hbase.mapreduce.ImportTsv", *options, "t", tsv, cwd=folder)
        return {Line.IMPORTTSV: sample.with_output(out)}

    return case


def spark(data: Data) -> Case:
    home, job = _spark_home(), build_spark_job(data.csv.parent)
    options = [
        "--master",
        f"local[{cores()}]",
        "--driver-memory",
        _HEAP,
        "--driver-class-path",
        _hbase_jars_for_spark(),
    ]
    for setting in ("ui.enabled=false", f"sql.shuffle.partitions={REGIONS}", "sql.adaptive.enabled=false"):
        options += ["--conf", f"spark.{setting}"]
    environment = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}

    def case(folder: Path) -> dict[Line, Sample]:
        out = folder / "hfiles"
        command = [home / "bin/spark-submit", *options, "--class", "SparkLoad", job, data.csv, ID, out]
        warm(data.csv)
        sample, _ = timed(*command, cwd=folder, env=environment)
        return {Line.SPARK: sample.with_output(out)}

    return case


def build_spark_job(folder: Path) -> Path:
    classes, job = folder / "spark-classes", folder / "spark-job.jar"
    class_path = f"{_spark_home()}/jars/*:{_hbase_jars_for_spark()}"
    # `path` and `classfile` warn of flaws in the jars, not in our code.
    lint = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]
    run("javac", *lint, "-cp", class_path, "-d", classes, _SOURCES / "SparkLoad.java")
    run("jar", "cf", job, "-C", classes, ".")
    return job


def _spark_home() -> Path:
    package = importlib.util.find_spec("pyspark")
    if package is None or package.origin is None:
        raise BenchError("pyspark is not installed: start the benchmark with benches/run")
    return Path(package.origin).parent


def _hbase_jars_for_spark() -> str:
    """Spark brings its own Hadoop, which the rest of HBase's jars would clash with."""
    wanted = ("hbase-", "opentelemetry", "metrics-core", "protobuf-java-2")
    return ":".join(str(jar) for jar in sorted(Path(run(_HBASE, "jars")).iterdir()) if jar.name.startswith(wanted))
