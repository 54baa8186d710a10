//! The shell's namespaces, tables and regions.

use crate::Folder;

/// What HBase 2.6 prints for a family.
const FROM_HBASE: &str = "{NAME => 'f', INDEX_BLOCK_ENCODING => 'NONE', VERSIONS => '3', KEEP_DELETED_CELLS => 'TTL', \
    DATA_BLOCK_ENCODING => 'FAST_DIFF', TTL => '604800 SECONDS (7 DAYS)', MIN_VERSIONS => '1', REPLICATION_SCOPE => '1', \
    BLOOMFILTER => 'ROWCOL', IN_MEMORY => 'true', COMPRESSION => 'GZ', BLOCKCACHE => 'false', \
    BLOCKSIZE => '16384 B (16KB)', NEW_VERSION_BEHAVIOR => 'false', METADATA => {'EVICT_BLOCKS_ON_CLOSE' => 'false'}}";

fn splits(folder: &Folder) -> String {
    Vec::from_iter(folder.shell("get_splits 't'").lines().skip(1)).join(" ")
}

/// The full names of the regions of `t`.
fn regions(folder: &Folder) -> Vec<String> {
    let listed = folder.shell("list_regions 't'");
    listed.lines().filter(|line| line.starts_with("t,")).map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn describe_takes_hbases_own_text_and_pastes_back() {
    let folder = Folder::new();
    folder.shell(&format!(
        r#"create 't', {FROM_HBASE}, {{NAME => 'it\'s', IS_MOB => true, MOB_THRESHOLD => 100*1024, TTL => 2147483647}},
        MAX_FILESIZE => '1GB 512MB', READONLY => true, DURABILITY => 'async_wal', CONFIGURATION => {{'a.b' => "c\n"}}"#
    ));
    let described = folder.shell("describe 't'");
    for part in [
        "Table t is ENABLED\nt, {TABLE_ATTRIBUTES => {MAX_FILESIZE => '1610612736', DURABILITY => 'ASYNC_WAL', READONLY",
        "{NAME => 'f', BLOOMFILTER => 'ROWCOL', IN_MEMORY => 'true', VERSIONS => '3', KEEP_DELETED_CELLS => 'TTL', \
         DATA_BLOCK_ENCODING => 'FAST_DIFF', COMPRESSION => 'GZ', TTL => '604800 SECONDS (7 DAYS)', \
         MIN_VERSIONS => '1', BLOCKCACHE => 'false', BLOCKSIZE => '16384', ",
        "TTL => 'FOREVER'",
        "# MOB_THRESHOLD, REPLICATION_SCOPE are kept for copies to a cluster, and do nothing here\n# IS_MOB does nothing",
    ] {
        assert!(described.contains(part), "{part}\n{described}");
    }
    folder.shell_fails("put 't', 'r', 'f:q', 1", 1, "READONLY");

    let hashes = described.lines().map(|line| line.trim_start_matches("t, ")).filter(|line| line.starts_with('{'));
    let again = Folder::new();
    again.shell(&format!("create 't', {}", Vec::from_iter(hashes).join(",\n")));
    assert_eq!(again.shell("desc 't'"), described);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("NAME => 'f', NEW_VERSION_BEHAVIOR => true", "NEW_VERSION_BEHAVIOR is not supported"),
        ("NAME => 'f', METADATA => {'NEW_VERSION_BEHAVIOR' => true}", "NEW_VERSION_BEHAVIOR is not supported"),
        ("NAME => 'f', ENCRYPTION => 'AES'", "ENCRYPTION is not supported"),
        ("NAME => 'f', COMPRESSION => 'LZO'", "'LZO' is not supported: choose from NONE, SNAPPY"),
        ("NAME => 'f', BLOOMFILTER => 'ROWPREFIX_FIXED_LENGTH'", "'ROWPREFIX_FIXED_LENGTH' is not supported"),
        ("NAME => 'f', TTL => '3 WEEKS'", "a TTL is"),
        ("NAME => 'f', TTL => 2**31", "a TTL is"),
        ("NAME => 'f', VERSIONS => 0", "from 1 to"),
        ("NAME => 'f', MIN_VERSIONS => 2", "may not be above VERSIONS"),
        ("NAME => 'f', IN_MEMORY => 'yes'", "one of true, false"),
        ("NAME => 'f', REPLICATION_SCOPE => 7", "from 0 to 2"),
        ("NAME => 'f', SPLITS => ['a']", "SPLITS belongs to the table"),
        ("'f', VERSIONS => 2", "VERSIONS belongs to a family"),
        ("'f', 'coprocessor' => 'a.jar|A||'", "runs no coprocessors"),
        ("'f', METADATA => {'hbulk.key' => 'id'}", "belong to imports"),
        ("'f', NUMREGIONS => 4", "NUMREGIONS with SPLITALGO"),
        ("'f', NUMREGIONS => 4, SPLITALGO => 'HexSplit'", "not a SPLITALGO"),
        ("'f', SPLITS => ['a', 'a']", "no repeats"),
        ("'f', SPLITS_FILE => 'missing'", "missing"),
        ("MAX_FILESIZE => '1GB'", "needs a column family"),
    ] {
        folder.shell_fails(&format!("create 't', {arguments}"), 1, message);
    }
}

#[test]
fn alter_changes_only_what_it_names() {
    let folder = Folder::new();
    folder.shell("create 't', {NAME => 'f', VERSIONS => 3, TTL => '1 DAY 2 HOURS'}, 'g', 'h'; put 't', 'r', 'g:q', 1");
    let before = folder.shell("describe 't'");
    folder
        .shell("alter 't', 'f', {METHOD => 'table_att', MAX_FILESIZE => '1GB', OWNER => 'me'}, METADATA => {'a' => 1}");
    assert!(folder.shell("describe 't'").contains("'1073741824', OWNER => 'me', METADATA => {'a' => '1'}"));
    folder.shell("alter 't', METHOD => 'table_att_unset', NAME => ['MAX_FILESIZE', 'OWNER']");
    folder.shell("alter 't', METHOD => 'table_conf_unset', NAME => 'a'; alter 't', NAME => 'f', VERSIONS => 4");
    let after = before.replace(" VERSIONS => '3'", " VERSIONS => '4'");
    assert!(after != before && after.contains("'93600 SECONDS (1 DAY 2 HOURS)'"));
    assert_eq!(folder.shell("describe 't'"), after);

    folder.shell_fails(
        "alter 't', {NAME => 'f', VERSIONS => 9}, 'delete' => 'x'",
        1,
        "x is not a family of this table",
    );
    folder.shell_fails("alter 't', METHOD => 'table_att_unset', NAME => 'OWNER'", 1, "OWNER is not set");
    folder.shell_fails("alter 't', NAME => 'g', METHOD => 'delete', TTL => 5", 1, "only METHOD and NAME");
    assert_eq!(folder.shell("describe 't'"), after);

    folder.shell("alter 't', {'delete' => 'g'}, {NAME => 'h', METHOD => 'delete'}; alter 't', 'g'");
    assert!(folder.shell("describe 't'").ends_with("2 row(s)\n") && folder.cells("t").is_empty());
}

#[test]
fn an_imported_table_shows_its_recipe_and_forgets_a_dropped_familys_columns() {
    let folder = Folder::new();
    folder.import("id,City\n1,Oslo\n", "--key id --family d");
    let described = folder.shell("describe 't'");
    assert!(described.contains("by the recipe id\n") && !described.contains("hbulk."), "{described}");
    folder.shell("alter 't', 'e', 'delete' => 'd'; alter 't', 'd'");
    folder.import("id,city\n1,Rome\n", "--family d");
    assert!(folder.cells("t").contains(&"1 d:city=Rome".to_owned()));
}

#[test]
fn a_table_is_disabled_before_it_is_dropped() {
    let folder = Folder::new();
    folder.shell("create 't', 'f', SPLITS => ['m']; create 'top', 'f'; put 't', 'r', 'f:q', 1");
    folder.shell_fails("drop 't'", 1, "disable it first");
    assert_eq!(folder.shell("disable 't'; is_enabled 't'; is_disabled 't'"), "false\ntrue\n");
    folder.shell_fails("flush 't'", 1, "is disabled");
    assert_eq!(folder.shell("enable 't'; count 't'"), "1 row(s)\n");
    assert!(folder.shell("truncate_preserve 't'; count 't'").ends_with("0 row(s)\n") && splits(&folder) == "m");
    folder.shell("truncate 't'");
    assert_eq!(splits(&folder), "");
    assert_eq!(folder.shell("list 't'; list 'default:t.+'"), "TABLE\nt\n1 row(s)\nTABLE\ntop\n1 row(s)\n");
    folder.shell_fails("list '('", 1, "not a regular expression");
    assert_eq!(folder.shell("disable 't'; drop 't'; exists 't'"), "Table t does not exist\n");
}

#[test]
fn namespaces_keep_properties_and_quotas() {
    let (folder, quota) = (Folder::new(), "'hbase.namespace.quota.maxtables'");
    folder.shell(&format!("create_namespace 'ns', {{{quota} => 1, 'team' => 'a'}}; create 'ns:t', 'f'"));
    folder.shell_fails("create 'ns:u', 'f'", 1, "maxtables is 1");
    folder.shell(&format!(
        "alter_namespace 'ns', {{METHOD => 'unset', NAME => {quota}}}, {{METHOD => 'set', 'team' => 'b'}}"
    ));
    let said =
        folder.shell("create 'ns:u', 'f'; describe_namespace 'ns'; list_namespace_tables 'ns'; list_namespace 'n.*'");
    let lists = "TABLE\nt\nu\n2 row(s)\nNAMESPACE\nns\n1 row(s)\n";
    assert_eq!(said, format!("Created table ns:u\nDESCRIPTION\n{{NAME => 'ns', 'team' => 'b'}}\n{lists}"));
    folder.shell_fails("drop_namespace 'ns'", 1, "still has the table");
    folder.shell_fails("alter_namespace 'ns', 'a' => 'b'", 1, "add METHOD");
    folder.shell_fails("create_namespace 'x'; drop_namespace 'x'; describe_namespace 'x'", 1, "no namespace x");
}

#[test]
fn create_makes_regions_in_three_ways() {
    for (arguments, keys) in [
        (r#"SPLITS => ['t', "\xFF", '\x01', 10]"#, r"\x01 10 t \xFF"),
        ("SPLITS_FILE => 'keys'", r"\x00a m"),
        ("{NUMREGIONS => 4, SPLITALGO => 'HexStringSplit'}", "40000000 80000000 c0000000"),
        ("NUMREGIONS => 2, SPLITALGO => 'org.apache.hadoop.hbase.util.RegionSplitter$DecimalStringSplit'", "50000000"),
    ] {
        let folder = Folder::new();
        folder.write("keys", "m\n\\x00a\n");
        folder.shell(&format!("create 't', 'f', {arguments}"));
        assert_eq!(splits(&folder), keys);
    }
}

#[test]
fn regions_are_split_and_merged_by_name() {
    let folder = Folder::new();
    folder.shell("create 't', 'f', SPLITS => ['g']; put 't', 'a', 'f:q', 1; put 't', 'z', 'f:q', 2; split 't', 'p'");
    let [first, second, third] = &regions(&folder)[..] else { panic!() };
    let encoded = second.split('.').nth(1).unwrap();
    folder.shell_fails(&format!("merge_region '{first}', '{third}', true"), 1, "must be adjacent");
    folder.shell_fails(&format!("merge_region '{second}', '{encoded}'"), 1, "given twice");
    folder.shell_fails(&format!("split '{first}', 'x'"), 1, "not in that region");
    assert!(folder.shell("list_regions 't'").contains("| true |"));
    assert!(!folder.shell(&format!("flush '{first}'; list_regions 't'")).contains("| true |"));

    folder.shell(&format!("merge_region ['{third}', '{encoded}']; major_compact '{first}', 'f'; split '{first}', 'c'"));
    assert_eq!((splits(&folder), folder.cells("t")), ("c g".into(), vec!["a f:q=1".into(), "z f:q=2".into()]));
    folder.shell_fails(&format!("compact '{encoded}'"), 1, "no such region");
}

#[test]
fn split_without_a_key_halves_the_rows() {
    let folder = Folder::new();
    assert!(folder.shell("create 't', {NAME => 'f', BLOCKSIZE => '1KB'}; split 't'").contains("too little data"));
    folder.shell(&String::from_iter((10..50).map(|row| format!("put 't', {row}, 'f:q', 'x' * 2000, 1\n"))));
    assert_eq!(folder.shell("split 't'; count 't'"), "Split 1 region(s)\n40 row(s)\n");
    assert!(("2".."4").contains(&&splits(&folder)[..]), "{}", splits(&folder));
}

#[test]
fn only_a_major_compaction_of_flushed_markers_drops_them() {
    let folder = Folder::new();
    folder.shell("create 't', 'f'; put 't', 'r', 'f:q', 'v', 1; flush 't'; deleteall 't', 'r', 'f:q', 2");
    folder.shell("major_compact 't'; compact 't'");
    assert_eq!(folder.versions("RAW => true"), ["r f:q 2 DeleteColumn", "r f:q 1 v"]);
    folder.shell("flush 't', 'f'; major_compact 't'");
    assert_eq!(folder.versions("RAW => true"), [""; 0]);
}
