//! The shell's writes and reads.

use crate::Folder;

fn with_table(commands: &str) -> Folder {
    let folder = Folder::new();
    folder.shell(&format!("create 't', {{NAME => 'f', VERSIONS => 5}}, 'g'\n{commands}"));
    folder
}

#[test]
fn values_are_stored_as_hbase_stores_them() {
    let folder = with_table(
        r#"put 't', 7, 'f:n', 21, 1; put 't', 7, 'f:x', 1.50, 1; put 't', 7, 'f', true, 1; put 't', 7, 'f:a:b', :c, 1
        put 't', "\xFF\x00", "g:\x80", '\x00北', 1"#,
    );
    let binary = r"\xFF\x00 g:\x80 1 \x5Cx00\xE5\x8C\x97";
    assert_eq!(folder.versions(""), ["7 f: 1 true", "7 f:a:b 1 c", "7 f:n 1 21", "7 f:x 1 1.5", binary]);
    for (put, message) in [
        ("'r', 'h:q', 1", r#"no column family "h""#),
        ("'r', 'f:q', 1, -1", "expected a timestamp"),
        ("'r', 'f:q', [1]", "not an array"),
        ("'r', 'f:q', 1, {TTL => 5}", "a TTL of one cell is not supported"),
        ("'r', 'f:q', 1, 5, {VISIBILITY => 'A'}", "VISIBILITY is not supported"),
        ("'r', 'f:q', 'x' * (10 * 2**20 + 1)", "over the 10 MiB"),
    ] {
        folder.shell_fails(&format!("put 't', {put}"), 1, message);
    }
}

#[test]
fn writes_by_the_clock_act_in_their_order() {
    let folder = with_table("put 't', 'r', 'f:q', 0; deleteall 't', 'r'");
    folder.shell("put 't', 'r', 'f:q', 1; put 't', 'r', 'f:q', 2; put 't', 'r', 'f:q', 3; delete 't', 'r', 'f:q'");
    folder.shell("put 't', 'r', 'f:q', 4");
    assert_eq!(folder.cells("t --versions 9"), ["r f:q=4", "r f:q=2", "r f:q=1"]);
}

#[test]
fn each_form_of_delete_writes_its_marker() {
    let folder = with_table("");
    let both = ["f: 5 DeleteFamily", "g: 5 DeleteFamily"];
    for (command, column, markers) in [
        ("delete", "'f:q'", &["f:q 5 Delete"][..]),
        ("delete", "'f:'", &["f: 5 Delete"]),
        ("delete", "'f'", &["f: 5 DeleteFamilyVersion"]),
        ("delete", "''", &both),
        ("deleteall", "'f:q'", &["f:q 5 DeleteColumn"]),
        ("deleteall", "'f:'", &["f: 5 DeleteColumn"]),
        ("deleteall", "'f'", &["f: 5 DeleteFamily"]),
        ("deleteall", "''", &both),
        ("deleteall", "nil", &both),
    ] {
        folder.shell(&format!("truncate 't'; {command} 't', 'r', {column}, 5"));
        let markers = Vec::from_iter(markers.iter().map(|marker| format!("r {marker}")));
        assert_eq!(folder.versions("RAW => true"), markers, "{command} {column}");
    }
    folder.shell_fails("delete 't', 'r'", 1, "deleteall deletes a whole row");
}

#[test]
fn a_prefix_deletes_many_rows() {
    let rows =
        ["a", "b", r"b\xFF", "c"].map(|row| format!(r#"put 't', "{row}", 'f:q', 1, 1; put 't', "{row}", 'g:q', 2, 1"#));
    let folder = with_table(&rows.join("\n"));
    folder.shell(
        "deleteall 't', {ROWPREFIXFILTER => 'b', CACHE => 100}; deleteall 't', {ROWPREFIXFILTER => 'c'}, 'g', 1",
    );
    folder.shell("delete 't', {ROWPREFIXFILTER => 'a'}, 'f:q'");
    assert_eq!(folder.versions(""), ["a g:q 1 2", "c f:q 1 1"]);
    folder.shell_fails("deleteall 't', {CACHE => 1}", 1, "add ROWPREFIXFILTER");
    folder.shell_fails("deleteall 't', {ROWPREFIXFILTER => 'a', STOPROW => 'b'}", 1, "STOPROW is not an option");
}

#[test]
fn counters_and_appends_print_their_values() {
    let folder = with_table("put 't', 'r', 'f:text', 'ab'");
    let said = folder.shell(
        r#"get_counter 't', 'r', 'f:n'; incr 't', 'r', 'f:n'; incr 't', 'r', 'f:n', -3; get_counter 't', 'r', 'f:n'
        append 't', 'r', 'f:text', "\n""#,
    );
    let counts = "COUNTER VALUE = 1\nCOUNTER VALUE = -2\nCOUNTER VALUE = -2";
    assert_eq!(said, format!("No counter found at specified coordinates\n{counts}\nCURRENT VALUE = ab\\x0A\n"));
    folder.shell_fails("incr 't', 'r', 'f:text'", 1, "a counter has 8");
    folder.shell_fails("get_counter 't', 'r', 'f:text'", 1, "a counter has 8");
}

#[test]
fn scans_and_counts_choose_rows() {
    let folder = with_table(&["a", "b1", "b2", "c"].map(|row| format!("put 't', '{row}', 'f:q', 'v'\n")).concat());
    for (options, rows) in [
        ("STARTROW => 'b1', STOPROW => 'c'", "b1 b2"),
        ("ENDROW => 'b1', CACHE => 10, CACHE_BLOCKS => false", "a"),
        ("STARTROW => 'b1', STOPROW => 'b1'", "b1"),
        ("STARTROW => 'c', STOPROW => 'a'", ""),
        ("STARTROW => 'c', STOPROW => 'a', REVERSED => true", "c b2 b1"),
        ("ROWPREFIXFILTER => 'b', REVERSED => true", "b2 b1"),
        ("ROWPREFIXFILTER => 'b', STARTROW => 'b2'", "b2"),
        ("LIMIT => 2", "a b1"),
        ("COLUMNS => ['g']", ""),
    ] {
        let cells = folder.versions(options);
        let keys = Vec::from_iter(cells.iter().filter_map(|cell| cell.split(' ').next()));
        assert_eq!(keys.join(" "), rows, "{options}");
        assert_eq!(folder.shell(&format!("count 't', {options}, INTERVAL => 1")), format!("{} row(s)\n", keys.len()));
    }
    folder.shell_fails("scan 't', FILTER => \"PrefixFilter('a')\"", 1, "FILTER is not supported");
    folder.shell_fails("scan 't', STARTRO => 'a'", 1, "did you mean STARTROW?");
    folder.shell_fails("scan 't', COLUMNS => 'h'", 1, "no column family");
    folder.shell_fails("disable 't'; scan 't'", 1, "is disabled");
}

#[test]
fn gets_choose_cells_and_convert_them() {
    let folder = with_table(
        r#"put 't', 'r', 'f:a', 'old', 1; put 't', 'r', 'f:a', "北\e", 2; put 't', 'r', 'g:n', "\0\0\1\0", 3"#,
    );
    let (old, new) = ("f:a timestamp=1, value=old\n", "f:a timestamp=2, value=\\xE5\\x8C\\x97\\x1B\n");
    for (arguments, cells) in [
        ("'f'", new),
        ("{COLUMN => 'f:a', VERSIONS => 2}", &format!("{new}{old}")),
        ("TIMESTAMP => 1", old),
        ("TIMERANGE => [0, 2]", old),
        ("['f:a:toString'], 'g:n:toInt'", "f:a timestamp=2, value=北\\x1B\ng:n timestamp=3, value=256\n"),
        ("COLUMNS => 'g:n:c(org.apache.hadoop.hbase.util.Bytes).toInt'", "g:n timestamp=3, value=256\n"),
        ("COLUMN => 'g', FORMATTER => 'toHex', MAXLENGTH => 25", "g:n timestamp=3, value=000001\n"),
    ] {
        assert_eq!(folder.shell(&format!("get 't', 'r', {arguments}")), format!("COLUMN CELL\n{cells}1 row(s)\n"));
    }
    assert_eq!(folder.shell("get 't', 'other'"), "COLUMN CELL\n0 row(s)\n");
    folder.shell_fails("get 't', 'r', 'g:n:toLong'", 1, "toLong cannot show the 4 bytes in row 'r', column g:n");
    folder.shell_fails("get 't', 'r', TIMERANGE => [2, 1]", 1, "write [from, to]");
}
