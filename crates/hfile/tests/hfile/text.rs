//! Names and bytes as text.

use hbulk_hfile::{BloomKind, Compression, Encoding, check_family_name, escape, unescape};

#[test]
fn bytes_are_escaped_as_in_hbase() {
    assert_eq!(escape(b"a ~\\\t\x7f\xff").to_string(), r"a ~\x5C\x09\x7F\xFF");
    let all: Vec<u8> = (0..=255).collect();
    assert_eq!(unescape(&escape(&all).to_string()).unwrap(), all);
    assert_eq!(unescape(r"\xffé\xAb").unwrap(), b"\xff\xc3\xa9\xab");
    for bad in [r"\", r"a\x", r"\x1", r"\xg1", r"\x+1", r"\n", r"\\x41", r"\xé"] {
        assert!(unescape(bad).is_err(), "{bad}");
    }
}

#[test]
fn settings_are_parsed_in_any_case() {
    assert_eq!("FAST_DIFF".parse::<Encoding>().unwrap(), Encoding::FastDiff);
    assert_eq!("RowCol".parse::<BloomKind>().unwrap(), BloomKind::RowCol);
    let error = "lzo".parse::<Compression>().unwrap_err();
    assert_eq!(error.to_string(), "unknown compression 'lzo': choose from none|snappy|lz4|gz|zstd");
}

#[test]
fn family_names_follow_the_rules_of_hbase() {
    for good in ["d", "a.b", "é", &"x".repeat(127)] {
        check_family_name(good).unwrap();
    }
    for bad in ["", ".a", "a:b", "a/b", r"a\b", "a\tb", "a\x7f", "recovered.edits", &"x".repeat(128)] {
        assert!(check_family_name(bad).is_err(), "{bad}");
    }
}
