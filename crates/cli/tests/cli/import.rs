//! What an import means.

use std::collections::BTreeMap;
use std::fs::File;

use crate::{Folder, KEY, counts, project_file, succeeded};

#[test]
fn the_example_pipeline_loads_the_sample_from_csv_and_parquet_alike() {
    let folder = Folder::new();
    let import =
        |rest: &str| folder.command("import").arg(project_file("pipelines/calls.toml")).args(rest.split(' ')).output();
    let summary = succeeded(import("--timestamp 5").unwrap());
    assert!(summary.contains("1,000 read = 977 loaded + 23 duplicates + 0 skipped + 0 rejected"), "{summary}");
    assert!(summary.contains("4 files") && summary.contains("created the store"), "{summary}");
    assert_eq!(folder.run("count calls"), "977\n");

    std::fs::copy(project_file("samples/calls.parquet"), folder.path("part-0")).unwrap();
    succeeded(import("part-0 --table typed").unwrap());
    assert_eq!(folder.cells("typed"), folder.cells("calls"));
    assert!(folder.run("verify").starts_with("Verified 2 tables"));
}

#[test]
fn the_last_record_of_a_key_wins_as_a_whole() {
    let folder = Folder::new();
    folder.write("days/day10.csv", "V;ID\nlate;1\n");
    folder.write("days/day2.csv", "id,v,w\n1,a,b\n2,c,d\n2,,\"\"\n0042,e,f\n42,g,h\n");
    let summary = folder.json("import days --table t --key id");
    assert_eq!(counts(&summary), [6, 4, 2, 0, 0]);
    let expected =
        "0042 d:id=0042,0042 d:v=e,0042 d:w=f,1 d:id=1,1 d:v=late,2 d:id=2,2 d:w=,42 d:id=42,42 d:v=g,42 d:w=h";
    assert_eq!(folder.cells("t").join(","), expected);
}

#[test]
fn todays_null_clears_yesterdays_value_and_other_columns_stay() {
    let folder = Folder::new();
    let first = folder.import("id,city,note\n1,Oslo,old\n2,,\n", "--key id");
    assert_eq!(first["cells"], 4, "an empty table needs no markers");
    let second = folder.import("ID, Note \n1,\n3,\n", "--threads 1");
    assert_eq!(second["cells"], 3, "nor does a new row");
    assert_eq!(folder.cells("t"), ["1 d:city=Oslo", "1 d:id=1", "2 d:id=2", "3 d:id=3"]);
    folder.import("id,note\n1,back\n", "--key ID");
    assert_eq!(folder.cells("t id=1"), ["1 d:city=Oslo", "1 d:id=1", "1 d:note=back"]);
}

#[test]
fn a_load_is_later_than_all_before_it_whatever_the_clock_says() {
    let folder = Folder::new();
    folder.import("id,v\n1,future\n", "--key id --timestamp 9000000000000");
    assert_eq!(folder.import("id,v\n1,now\n", "--key id")["timestamp"], 9_000_000_000_001_i64);
    assert_eq!(folder.cells("t"), ["1 d:id=1", "1 d:v=now"]);
    folder.fails("import in.csv --table t --timestamp 5", 2, "would hide");
}

#[test]
fn a_refused_import_changes_nothing() {
    let folder = Folder::new();
    folder.import("id,city\n1,Oslo\n", "--key hash(id,8)+id");
    let before = folder.files("hbulk-store");
    let large = format!("id,city\n2,{}\n", "x".repeat((10 << 20) + 1));
    for (text, flags, status, message) in [
        ("id,city\n2,Lima\n3\n", "", 1, "in.csv, line 3, column 2 (city): the record has 1 field, not 2"),
        ("id,city\n2,Lima\n,Rome\n", "", 1, "in.csv, line 3, column 1 (id): a key column is null"),
        (&large, "", 1, "in.csv, line 2, column 2 (city): a value of 10485761 bytes is over the 10 MiB"),
        ("id,city,City\n2,a,b\n", "", 1, "columns 2 and 3 are both named"),
        ("number,city\n2,Lima\n", "", 1, "no header names the key's column \"id\""),
        ("2,Lima\n", " --columns a,b", 2, "has no column \"id\""),
        ("id,town\n2,Lima\n", "", 2, "looks like a rename"),
        ("id,city\n2,Lima\n", " --key hash(id,4)+id", 2, "are `hash(id, 8) + id`, not"),
        ("id,city\n2,Lima\n", " --key id+city", 2, "separator"),
        ("id,city\n2,Lima\n", " missing.csv", 1, "missing.csv"),
    ] {
        folder.write("in.csv", text);
        folder.fails(&format!("import --table t in.csv{flags}"), status, message);
        assert!(folder.files("hbulk-store") == before, "{message}");
    }
    let summary = folder.import("id,town\n1,Lima\n", "--new-columns");
    assert_eq!(summary["notes"][0], r#"created the columns ["town"]"#);
}

#[test]
fn standard_input_and_a_file_of_no_records() {
    let folder = Folder::new();
    assert_eq!(counts(&folder.import("id,v\n", "--key id --regions 4")), [0; 5]);
    folder.fails("count t", 1, "no table");
    folder.import("id,v\n", "--key id");
    assert_eq!(folder.run("count t"), "0\n");
    folder.write("in.csv", "id,v\n1,a\n");
    succeeded(folder.command("import - --table t").stdin(File::open(folder.path("in.csv")).unwrap()).output().unwrap());
    assert_eq!(folder.cells("t"), ["1 d:id=1", "1 d:v=a"]);
}

#[test]
fn a_column_without_a_name_is_named_by_its_place() {
    let folder = Folder::new();
    folder.import(",v\n0,a\n", "--key column_1");
    assert_eq!(folder.cells("t"), ["0 d:column_1=0", "0 d:v=a"]);
}

#[test]
fn files_with_many_different_headers_keep_their_columns() {
    let folder = Folder::new();
    let names = |id: usize| (id..id + 50).map(|column| format!("c{column:03}"));
    for id in 100..200 {
        let row = names(id).collect::<Vec<_>>().join(",");
        folder.write(&format!("in/{id}"), format!("id,{row}\n{id},{row}\n"));
    }
    folder.run("import in --table t --key id");
    let cells = |id| names(id).map(move |name| format!("{id} d:{name}={name}")).chain([format!("{id} d:id={id}")]);
    assert!(folder.cells("t").into_iter().eq((100..200).flat_map(cells)));
}

#[test]
#[cfg(target_os = "linux")]
fn the_exit_status_is_true_when_nothing_can_be_printed() {
    let folder = Folder::new();
    let full = || File::options().write(true).open("/dev/full").unwrap();
    for (text, status) in [("id\n1\n", 0), ("id\n2,3\n", 1)] {
        folder.write("in.csv", text);
        let ended = folder.command("import in.csv --table t --key id").stdout(full()).stderr(full()).status().unwrap();
        assert_eq!(ended.code(), Some(status));
    }
}

#[test]
fn budget_threads_and_regions_never_change_a_cell() {
    let folder = Folder::new();
    folder.run("gen --rows 80000 --duplicates 0.2 --out in.csv");
    let mut reader = csv::Reader::from_path(folder.path("in.csv")).unwrap();
    let names = reader.headers().unwrap().clone();
    let rows: BTreeMap<_, _> = reader.records().map(Result::unwrap).map(|row| (row[0].to_owned(), row)).collect();
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&column| &names[column]);
    let line = |(key, row): (&String, &csv::StringRecord)| {
        order.iter().fold(key.clone(), |line, &column| line + "," + &row[column]) + "\n"
    };
    let expected: String = rows.iter().map(line).collect();

    for (table, flags, spills, files) in [
        ("a", "--threads 1", false, 1..=1),
        ("b", "--threads 5 --regions 100", false, 100..=100),
        ("c", "--memory 48MiB --regions 3 --algorithm decimal", true, 3..=3),
        ("d", "--memory 48MiB --threads 1 --regions 1 --region-size 4MiB --compression lz4", true, 5..=12),
    ] {
        let summary = folder.json(&format!("import in.csv --key call_id --table {table} {flags}"));
        assert_eq!(counts(&summary), [80_000, rows.len() as u64, 80_000 - rows.len() as u64, 0, 0], "{flags}");
        assert!(files.contains(&summary["files"].as_u64().unwrap()), "{summary}");
        assert_eq!(summary["spilled_bytes"] != 0, spills, "{summary}");
        assert!(folder.run(&format!("scan {table} --format csv")).split_once('\n').unwrap().1 == expected, "{flags}");
    }
    assert_eq!(folder.json(&format!("import in.csv {KEY} --table e --region-size 12MiB"))["regions"], 5);
    folder.run("verify");
}
