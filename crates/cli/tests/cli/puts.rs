//! `import --method put`, and imports into a table that is in use.

use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use hbulk_engine::{Compaction, Delete, Mutation, RowRange, Store};

use crate::{Folder, KEY, counts, succeeded};

#[test]
fn puts_give_what_a_bulk_load_gives_also_when_memory_is_short() {
    let folder = Folder::new();
    folder.run("gen --rows 40000 --duplicates 0.1 --out in.csv");
    let import = |rest: &str| folder.json(&format!("import in.csv {KEY} --regions 5 --timestamp 7 --table {rest}"));
    let (bulk, put) = (import("a"), import("b --method put --write-buffer 64KiB --memory 48MiB"));
    assert_eq!((counts(&put), &put["cells"], &put["regions"]), (counts(&bulk), &bulk["cells"], &5.into()));
    assert!(put["write_buffer"] == 65536 && put["spilled_bytes"] != 0 && bulk.get("write_buffer").is_none(), "{put}");
    assert!(folder.run("scan b --raw --format cells") == folder.run("scan a --raw --format cells"));
}

#[test]
fn a_write_buffer_needs_puts_in_flags_and_files_alike() {
    let folder = Folder::new();
    folder.write("in.csv", "id,v\n1,a\n");
    folder.write("p.toml", "input = 'in.csv'\ntable = 't'\nkey = 'id'\nmethod = 'put'\nwrite-buffer = '2MiB'\n");
    folder.fails("import in.csv --table t --key id --write-buffer 1MiB", 2, "needs --method put");
    folder.fails("import p.toml --method bulk --write-buffer 1MiB", 2, "needs --method put");
    folder.fails("import p.toml --method puts", 2, "'put'");
    folder.fails("import p.toml --write-buffer 64MiB --memory 128MiB", 2, "give a smaller buffer, or more memory");
    assert!(!folder.path("hbulk-store").exists());

    let summary = folder.run("import p.toml");
    assert!(summary.contains("2 cells as puts through write buffers of 2.00 MiB, for 1 region"), "{summary}");
    assert_eq!(folder.json("import p.toml --method bulk --bloom none")["files"], 1);
    folder.fails("import p.toml --bloom none", 2, "has another --bloom");
}

#[test]
#[cfg(unix)]
fn puts_that_stop_partway_exit_with_3_and_a_rerun_finishes() {
    let folder = Folder::new();
    folder.run("gen --rows 5000 --duplicates 0 --out in.csv");
    let import = format!("import in.csv {KEY} --table t --timestamp 7 --method put --write-buffer 16KiB --threads 1");
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 500; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_hbulk")]);
    let output =
        limited.args(import.split(' ')).current_dir(folder.path("")).env_remove("HBULK_STORE").output().unwrap();
    let (said, rows) = (String::from_utf8(output.stderr).unwrap(), folder.run("count t").trim().parse().unwrap());
    assert!(output.status.code() == Some(3) && said.contains("safe to run it again"), "{said}");
    assert!(rows < 5000 && (1..=rows).any(|sure| said.contains(&format!("at least {sure} of its rows"))), "{said}");
    assert_eq!(counts(&folder.json(&import)), [5000, 5000, 0, 0, 0]);
    assert_eq!(folder.run("count t"), "5000\n");
}

#[test]
fn writes_and_upkeep_while_a_load_is_built_win_and_do_not_break_it() {
    for method in ["bulk", "put"] {
        let folder = Folder::new();
        folder.import("id,v\n1,old\n2,old\n3,old\n4,old\n", "--key id --regions 2");
        let mut import = folder.command(&format!("import - --table t --json --method {method}"));
        let mut child = import.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        // More than a pipe holds, so the load has begun when this returns.
        input.write_all(format!("id,v\n{}", "1,new\n".repeat(500_000)).as_bytes()).unwrap();

        let store = Store::open(Arc::new(hbulk_fs::LocalFs), folder.path("hbulk-store")).unwrap();
        let (name, all) = (&"t".parse().unwrap(), &RowRange::default());
        store.mutate(name, Mutation::new("2").put("d", "v", "later")).unwrap();
        store.mutate(name, Mutation::new("3").delete(Delete::Row, None)).unwrap();
        store.flush(name, all).unwrap();
        store.merge(name, all).unwrap();
        store.compact(name, Compaction::Major, all, None).unwrap();
        [b"2", b"4"].into_iter().for_each(|row| store.split(name, row).unwrap());
        store.mutate(name, Mutation::new("5").put("d", "v", "unflushed")).unwrap();

        input.write_all(b"2,\n3,new\n4,\n5,new\n").unwrap();
        drop(input);
        let summary: serde_json::Value = serde_json::from_str(&succeeded(child.wait_with_output().unwrap())).unwrap();
        assert_eq!(summary["regions"], 3);
        let expected = "1 d:id=1,1 d:v=new,2 d:id=2,2 d:v=later,4 d:id=4,5 d:id=5,5 d:v=unflushed";
        assert_eq!(folder.cells("t").join(","), expected, "{method}");
        folder.run("verify");
    }
}
