//! `get`, `scan` and `count`.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Folder, KEY};

fn keys(folder: &Folder, selection: &str) -> String {
    let lines = folder.run(&format!("scan t --format csv {selection}"));
    let keys: Vec<_> = lines.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    if !selection.contains("--reverse") && !selection.contains("--limit") {
        assert_eq!(folder.run(&format!("count t {selection}")), format!("{}\n", keys.len()));
    }
    keys.join(" ")
}

#[test]
fn ranges_prefixes_and_limits_in_both_directions() {
    let folder = Folder::new();
    folder.import("id\na\nab\nabc\nb\nc\né\n", "--key id --regions 3");
    for (selection, expected) in [
        ("--start ab --stop c", "ab abc b"),
        ("--prefix ab", "ab abc"),
        (r"--prefix \xC3", "é"),
        (r"--prefix \xFF", ""),
        ("--prefix a --start abb", "abc"),
        ("--start c --stop a", ""),
        ("id=ab", "ab"),
        ("--limit 2", "a ab"),
        ("--limit 0", ""),
        ("--reverse", "é c b abc ab a"),
        ("--reverse --start b --stop ab", "b abc"),
        ("--reverse --prefix a --limit 2", "abc ab"),
    ] {
        assert_eq!(keys(&folder, selection), expected, "{selection}");
    }
}

#[test]
fn rows_are_found_by_column_values() {
    let folder = Folder::new();
    folder.import("user,n\n4,1\n42,1\n4,2\n", "--key salt(4,n)+user+'|'+n");
    assert_eq!(keys(&folder, "user=4"), "04|1 14|2");
    assert!(folder.run("get t N=1 user=42").contains("d:user  42\n"));
    assert_eq!(folder.run("get t user=5 n=1"), "");
    folder.fails("get t user=4", 2, "every column");
    folder.fails("get t city=Oslo", 2, "not in the key");
    folder.fails("get u --row 1", 1, r#"which has ["t"]"#);
    folder.fails("count t --store elsewhere", 1, "there is no store at elsewhere");
}

#[test]
fn each_format_keeps_awkward_text_as_text() {
    let folder = Folder::new();
    folder.import("id,a,b,c\né,\"say \"\"hi\"\",\n\x1B[0m\\\",\"\",\nz,,,x\n", "--key id --timestamp 7");
    let get = |format: &str| folder.run(&format!("get t id=é --format {format}"));
    assert_eq!(get("table"), "é\n  d:a   say \"hi\",\\x0A\\x1B[0m\\x5C\n  d:b   \n  d:id  é\n");
    assert_eq!(get("cells").lines().next().unwrap(), "\\xC3\\xA9\td:a\t7\tPut\tsay \"hi\",\\x0A\\x1B[0m\\x5C");
    let expected = json!({"key": "é", "cells": {"d:a": "say \"hi\",\n\x1B[0m\\", "d:b": "", "d:id": "é"}});
    assert_eq!(serde_json::from_str::<Value>(&get("jsonl")).unwrap(), expected);
    let csv = "key,d:a,d:b,d:c,d:id\nz,,,x,z\né,\"say \"\"hi\"\",\n\x1B[0m\\\",\"\",,é\n";
    assert_eq!(folder.run("scan t --format csv"), csv);
}

#[test]
fn json_and_csv_give_back_any_text() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(3));
    let letters = ['a', 'b', 'c', 'é', '"', ',', '\\', '\n', '\r', '\t', '\x7F', ' '];
    let mut text = || (0..rng.usize(1..4)).map(|_| letters[rng.usize(..letters.len())]).collect::<String>();
    let records: Vec<_> = (0..500).map(|id| [format!("{id:03}"), text(), text()]).collect();
    let mut input = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(b"id,a,b\n".to_vec());
    records.iter().for_each(|record| input.write_record(record).unwrap());
    folder.import(&String::from_utf8(input.into_inner().unwrap()).unwrap(), "--key id");

    let json = folder.run("scan t --format jsonl");
    let expected = records.iter().map(|[id, a, b]| json!({"key": id, "cells": {"d:a": a, "d:b": b, "d:id": id}}));
    assert!(json.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).eq(expected));
    let csv = folder.run("scan t --format csv --column a --column b");
    let found: Vec<[String; 3]> = csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!(found, records);
}

#[test]
fn a_raw_scan_shows_markers_and_what_they_hide() {
    let folder = Folder::new();
    folder.import("id,v\n1,a\n", "--key id --timestamp 1");
    folder.import("id,v\n1,\n", "--timestamp 2");
    let expected = "1\td:id\t2\tPut\t1\n1\td:id\t1\tPut\t1\n1\td:v\t2\tDeleteColumn\t\n1\td:v\t1\tPut\ta\n";
    assert_eq!(folder.run("scan t --raw --versions 9 --format cells"), expected);
    folder.fails("scan t --raw --format jsonl", 2, "--format table or cells");
}

#[test]
fn a_closed_pipe_ends_a_scan_quietly() {
    let folder = Folder::new();
    folder.run("gen --rows 5000 --out in.csv");
    folder.run(&format!("import in.csv --table t {KEY}"));
    let mut scan = folder.command("scan t").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    scan.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = scan.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
