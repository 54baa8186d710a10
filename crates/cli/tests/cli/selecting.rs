//! Reads of several keys, of some columns and times, and across salt buckets.

use std::fmt::Write as _;
use std::fs::File;
use std::sync::Arc;

use hbulk_engine::{Delete, Mutation, Store};
use hbulk_fs::LocalFs;

use crate::{Folder, succeeded};

/// The values of one column, in the order that a command prints them.
#[track_caller]
fn values(folder: &Folder, command: &str, column: &str) -> Vec<String> {
    let lines = folder.run(&format!("{command} --column {column} --format csv"));
    lines.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().to_owned()).collect()
}

fn store(folder: &Folder) -> Store {
    Store::open(Arc::new(LocalFs), folder.path("hbulk-store")).unwrap()
}

#[test]
fn several_rows_come_in_the_order_that_they_are_asked_for() {
    let folder = Folder::new();
    folder.import("a,b,v\n1,x,one\n2,x,two\n2,y,three\n", "--key a+'|'+b");
    folder.write("keys.txt", "\u{FEFF}2|y\r\n\r\n9|z\r\n1\\x7Cx\r\n");
    folder.write("keys.csv", "\u{FEFF}B,other, a\ny,,2\nz,,9\n\"x\",,1\n");
    for keys in
        ["--row 2|y --row 9|z --row 1|x", "a=2 b=y b=z a=9 A=1 b=x", "--rows-from keys.txt", "--values-from keys.csv"]
    {
        assert_eq!(values(&folder, &format!("get t {keys}"), "v"), ["three", "one"], "{keys}");
    }
    let mut piped = folder.command("get t --values-from - --format csv");
    let output = succeeded(piped.stdin(File::open(folder.path("keys.csv")).unwrap()).output().unwrap());
    assert_eq!(output, "key,d:a,d:b,d:v\n2|y,2,y,three\n1|x,1,x,one\n");
    assert_eq!(folder.run("get t --row none --format csv"), "");

    folder.fails("get t a=1 b=x b=y", 2, "`b=y` has none for `a`");
    folder.fails("get t", 2, "required");
    folder.fails("get t a=1 b=x --row 1", 2, "cannot be used with");
    folder.fails("get t --rows-from missing", 1, "missing");
    folder.fails("get t --values-from keys.txt", 1, "lacks `a`");
    folder.write("bad.csv", "a,b\n1,x\n1|,x\n");
    folder.fails("get t --values-from bad.csv", 1, "bad.csv: line 3, column `a`");
    folder.write("bad.txt", "1\n\\q\n");
    folder.fails("get t --rows-from bad.txt", 1, "bad.txt: line 2");
}

#[test]
fn many_gets_keep_their_order() {
    let folder = Folder::new();
    let mut ids: Vec<_> = (0..2000).map(|id| id.to_string()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut ids);
    folder.import(&format!("id\n{}\n", ids.join("\n")), "--key hash(id,8)+id --regions 3");
    assert_eq!(values(&folder, "get t --values-from in.csv", "id"), ids);
}

#[test]
fn columns_are_chosen_by_family_by_qualifier_or_by_their_imported_name() {
    let folder = Folder::new();
    folder.import("id,City,fee\n1,Oslo,3\n2,,4\n", "--key id");
    folder.import("id,note\n1,hi\n3,ho\n", "--family e");
    let csv = |flags: &str| folder.run(&format!("scan t --format csv {flags}"));
    assert_eq!(csv("--column fee --column city --column d:fee"), "key,d:fee,d:City\n1,3,Oslo\n2,4,\n");
    assert_eq!(csv("--column e --column d:City"), "key,e:id,e:note,d:City\n1,1,hi,Oslo\n3,3,ho,\n");
    assert_eq!(csv("--column e:note --column e"), "key,e:note,e:id\n1,hi,1\n3,ho,3\n");
    assert_eq!(csv(r"--column d:\x6Eone"), "key,d:none\n");
    assert_eq!(folder.run("get t id=1 --column note"), "1\n  e:note  hi\n");
    assert_eq!(["city", "d", "e"].map(|name| folder.run(&format!("count t --column {name}"))), ["1\n", "2\n", "2\n"]);

    folder.fails("scan t --column id", 2, "write d:id or e:id");
    folder.fails("get t id=1 --column Citi", 2, "did you mean d:City?");
    folder.fails("count t --column x:y", 2, r#"no column family "x", and its families are ["d", "e"]"#);
}

#[test]
fn a_time_range_takes_its_start_and_leaves_its_end() {
    let folder = Folder::new();
    folder.import("id\nold\n", "--key id --timestamp 1767225599999");
    folder.import("id\nnew\n", "--timestamp 1767225600000");
    for (flags, expected) in [
        ("--since 2026-01-01", &["new"][..]),
        ("--until 2026-01-01T01:00+01:00", &["old"]),
        ("--since 1767225599999 --until 1767225600001", &["new", "old"]),
        ("--since 2025-12-31T23:59:59.9995", &["new"]),
        ("--since 1767225600000 --until 1767225600000", &[]),
        ("--until 1960-01-01", &[]),
    ] {
        assert_eq!(values(&folder, &format!("scan t {flags}"), "id"), expected, "{flags}");
        assert_eq!(values(&folder, &format!("get t id=new id=old {flags}"), "id"), expected, "{flags}");
        assert_eq!(folder.run(&format!("count t {flags}")), format!("{}\n", expected.len()), "{flags}");
    }
    folder.fails("scan t --since 01/02/2026", 2, "2026-01-31");
    folder.fails("count t --since 2 --until 1", 2, "later than --until");
}

#[test]
fn a_scan_by_value_gives_the_newest_first_whatever_the_salt() {
    let mut times: Vec<_> = (0..2100).collect();
    fastrand::Rng::with_seed(2).shuffle(&mut times);
    let mut input = "user,at\n".to_owned();
    times.iter().for_each(|at| writeln!(input, "{},{at}", ["4", "42", "5"][at % 3]).unwrap());
    let mut newest_first: Vec<_> = (0..2100).step_by(3).map(|at| at.to_string()).collect();
    let oldest_first = newest_first.clone();
    newest_first.reverse();
    for key in [
        "salt(16,at)+user+'|'+reverse_time(at)",
        "salt(16,user)+user+'|'+reverse_time(at)",
        "phoenix_salt(256)+pad(user,2)+reverse_time(at)",
        "user+'|'+salt(4,at)+reverse_time(at)",
        "user+reverse_time(at)",
        // More buckets than are kept open, and no separator.
        "salt(400,at)+user+reverse_time(at)",
        "hash(at,3)+user+'|'+reverse_time(at)",
    ] {
        let folder = Folder::new();
        folder.import(&input, &format!("--key {key} --regions 4"));
        let scan = |flags: &str| {
            let cells = folder.cells(&format!("t user=4 --column at{flags}"));
            cells.iter().map(|cell| cell.rsplit('=').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(scan(""), newest_first, "{key}");
        assert_eq!(scan(" --limit 3"), newest_first[..3], "{key}");
        assert_eq!(scan(" --reverse"), oldest_first, "{key}");
        assert_eq!(scan(" --reverse --limit 3"), oldest_first[..3], "{key}");
        assert_eq!(folder.run("count t user=4"), "700\n", "{key}");
        assert_eq!(folder.run("get t user=42 at=7 user=4 at=7 --column at").matches("d:at  7").count(), 1, "{key}");
    }
}

#[test]
fn rows_that_are_only_in_the_log_are_read_and_verified() {
    let folder = Folder::new();
    folder.import("id,v\n00000,loaded\n00001,loaded\n", "--key id");
    let (store, name) = (store(&folder), "t".parse().unwrap());
    let mut expected: Vec<_> = (1..30_000).map(|id| format!("{id:05}")).collect();
    store
        .write_buffered(&name, 1 << 20, |writer| {
            expected.iter().try_for_each(|id| writer.mutate(Mutation::new(id).put("d", "v", id)))
        })
        .unwrap();
    store.mutate(&name, Mutation::new("00000").delete(Delete::Family("d"), None)).unwrap();

    assert_eq!(folder.run("count t"), "29999\n");
    assert_eq!(values(&folder, "get t id=00000 id=00001", "v"), ["00001"]);
    assert_eq!(values(&folder, "scan t", "v"), expected);
    expected.reverse();
    assert_eq!(values(&folder, "scan t --reverse", "v"), expected);
    let verified = folder.run("verify");
    assert!(verified.ends_with("of the store's writes in 1 log, and no damage\n"), "{verified}");
}

#[test]
fn a_disabled_table_refuses_reads_and_can_be_verified() {
    let folder = Folder::new();
    folder.import("id\n1\n", "--key id");
    store(&folder).set_enabled(&"t".parse().unwrap(), false).unwrap();
    for command in ["get t id=1", "scan t --limit 0", "scan t --column id --format csv", "count t --start b --stop a"] {
        folder.fails(command, 1, "the table t is disabled");
    }
    assert!(folder.run("verify t").starts_with("Verified 1 table"));
}
