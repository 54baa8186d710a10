//! Pipeline files and flags.

use crate::{Folder, succeeded};

const PIPELINE: &str = "input = 'in.csv'\nstore = 'kept'\ntable = 'ns:t'\nkey = 'id'\nsplits = 'splits'\n\
                        null = 'NULL'\nblock-size = 4096\ncompression = 'LZ4'\nout = 'built'\n";

#[test]
fn paths_are_relative_to_the_file_and_flags_win() {
    let folder = Folder::new();
    folder.write("jobs/p.toml", PIPELINE);
    folder.write("jobs/in.csv", "id,v\n1,NULL\n2,b\n3,c\n");
    folder.write("jobs/splits", "2\r\n\r\n");
    let summary = folder.json("import jobs/p.toml");
    assert_eq!((&summary["store"], &summary["regions"]), (&"jobs/kept".into(), &2.into()));
    assert_eq!(folder.cells("jobs/p.toml id=1"), ["1 d:id=1"]);

    folder.write("other.csv", "id,v\n7,NULL\n8,b\n9,c\n");
    assert_eq!(folder.json("import jobs/p.toml other.csv --table u --regions 3 --null x --store here")["regions"], 3);
    assert_eq!(folder.cells("u id=7 --store here"), ["7 d:id=7", "7 d:v=NULL"]);
    assert_eq!(succeeded(folder.command("count u").env("HBULK_STORE", "here").output().unwrap()), "3\n");

    folder.run("build jobs/p.toml");
    let file = folder.files("jobs/built/d").into_keys().next().unwrap();
    assert!(folder.run(&format!("inspect {}", file.display())).contains("compression:    lz4"));
    assert_eq!(folder.json("load jobs/p.toml --table v")["loaded"], 3);
}

#[test]
fn one_file_with_a_number_of_regions_serves_build_and_load() {
    let folder = Folder::new();
    folder.write("p.toml", "input = 'in.csv'\ntable = 't'\nkey = 'id'\nregions = 3\nout = 'built'\n");
    folder.write("in.csv", "id\n1\n2\n3\n");
    folder.run("build p.toml");
    assert_eq!(folder.json("load p.toml")["regions"], 3);
    folder.fails("load p.toml --table u --regions 2", 2, "--algorithm");
}

#[test]
fn bad_settings_exit_with_2_and_create_nothing() {
    let folder = Folder::new();
    folder.write("in.csv", "id\n1\n");
    for (text, message) in [
        ("tabel = 't'", r#"no setting "tabel"; did you mean "table"?"#),
        ("block_size = 1", r#"did you mean "block-size"?"#),
        ("table = 't'\nmemory = 'lots'", "line 2"),
        ("compression = 'rar'", "choose from none|snappy"),
        ("table = ", "line 1"),
        ("table = 't'\nkey = 'id'", "there is no input"),
    ] {
        folder.write("p.toml", text);
        folder.fails("import p.toml", 2, message);
    }
    for (flags, message) in [
        ("--key id", "--table"),
        ("--table t", "--key"),
        ("--table t --key hash(id,4)", "bad key recipe"),
        ("--table a/b --key id", "not a valid table name"),
        ("--table t --key id --family a:b", "family"),
        ("--table t --key id --memory 1MiB", "at least 48MiB"),
        ("--table t --key id --regions 0", "0 regions"),
        ("--table t --key id --first 0", "--algorithm"),
        ("--table t --key id --block-size 0", "--block-size"),
        ("--table t --key id --tmp-dir nowhere", "not a folder"),
        ("--table t --key id --store hbase://master", "local folder"),
    ] {
        folder.fails(&format!("import in.csv {flags}"), 2, message);
    }
    assert!(!folder.path("hbulk-store").exists());
}
