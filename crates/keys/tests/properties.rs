//! Seeded searches for a recipe that merges two records, or a lookup that finds the wrong ones.

use std::collections::HashMap;

use fastrand::Rng;
use hbulk_keys::{Lookup, Recipe};

/// Columns `a` and `b` hold text, `n` numbers and `t` times. Few letters make clashes likely.
const PARTS: [&str; 23] = [
    "a",
    "b",
    "a",
    "b",
    "n",
    "t",
    "reverse(a)",
    "'|'",
    "'|'",
    "'||'",
    "'|1|'",
    "'1'",
    "''",
    "hash(a, 1)",
    "hash(b)",
    "hash(a, b)",
    "salt(3, b)",
    "salt(2, a, n)",
    "phoenix_salt(3)",
    "pad(n, 2)",
    "hex(n, 1)",
    "long(n)",
    "reverse_time(t)",
];

fn values_of(column: &str) -> &'static [&'static str] {
    match column {
        "n" => &["0", "1", "01", "+1", "-1", "-0", "11", "17", "111", "124", "18446744073709551615"],
        "t" => &["1", "11", "-1", "2026-01-01 00:00:00", "2026-01-01 00:00:00.0001", "2026-01-01 00:00:00.001"],
        _ => &["", "1", "|", "11", "1|", "|1", "||", "1|1", "|1|", "é", "é1", "1é"],
    }
}

/// Calls `check` with random accepted recipes, each with all of its records that have a key.
fn for_each_table(check: impl Fn(&str, &Recipe, &[(Vec<&str>, Vec<u8>)], &mut Rng)) {
    let mut accepted = 0;
    for seed in 0..2500 {
        let mut rng = Rng::with_seed(seed);
        let parts: Vec<_> = (0..rng.usize(1..7)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect();
        let Ok(recipe) = parts.join(" + ").parse::<Recipe>() else { continue };
        accepted += 1;
        let records = recipe.columns().iter().fold(vec![Vec::new()], |records, column| {
            let extend = |record: &Vec<_>| values_of(column).iter().map(|v| [record, &[*v][..]].concat()).collect();
            records.iter().flat_map::<Vec<_>, _>(extend).collect()
        });
        let with_key = |record: Vec<&'static str>| {
            let mut key = Vec::new();
            recipe.build(|column| Some(record[column].as_bytes()), &mut key).ok()?;
            Some((record, key))
        };
        let rows: Vec<_> = records.into_iter().filter_map(with_key).collect();
        check(&format!("seed {seed}, {recipe}"), &recipe, &rows, &mut rng);
    }
    assert!(accepted > 800, "only {accepted} recipes were accepted");
}

#[test]
fn two_records_never_share_a_key() {
    for_each_table(|case, _, rows, _| {
        let mut seen = HashMap::new();
        for (record, key) in rows {
            assert_eq!(seen.insert(key, record), None, "{case}: the same key as {record:?}");
        }
    });
}

#[test]
fn a_lookup_finds_exactly_the_rows_with_its_values() {
    for_each_table(|case, recipe, rows, rng| {
        for _ in 0..8 {
            let Some((wanted, _)) = rng.choice(rows) else { return };
            let given: Vec<_> = (0..wanted.len()).filter(|_| rng.bool()).collect();
            let values: Vec<_> = given.iter().map(|&column| (&recipe.columns()[column], wanted[column])).collect();
            let lookup = recipe.lookup(&values);
            assert!(lookup.is_ok() || given.len() < wanted.len(), "{case}: {values:?}");
            let Ok(lookup) = lookup else { continue };
            if let Lookup::Prefixes { prefixes, .. } = &lookup {
                assert!(prefixes.is_sorted_by(|a, b| a < b && a.len() == b.len()), "{case}: {values:?}");
            }
            for (record, key) in rows {
                let found = match &lookup {
                    Lookup::Key(exact) => key == exact,
                    Lookup::Prefixes { prefixes, key_len } => {
                        prefixes.iter().any(|prefix| key.starts_with(prefix))
                            && key_len.is_none_or(|len| key.len() == len)
                    }
                };
                let matches = given.iter().all(|&column| record[column] == wanted[column]);
                assert_eq!(found, matches, "{case}: {values:?} and {record:?}");
            }
        }
    });
}

#[test]
fn any_text_is_refused_or_prints_back_to_itself() {
    let noise = ["'", "\"", "\\", "\\xfF", "(", ")", ",", "+", " ", "é", "\n", "0", "col(\"É x\")", "col", "\u{a0}"];
    for seed in 0..100_000 {
        let mut rng = Rng::with_seed(seed);
        let mut text = (0..rng.usize(1..5)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect::<Vec<_>>().join("+");
        for _ in 0..rng.usize(..3) {
            text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), noise[rng.usize(..noise.len())]);
        }
        match text.parse::<Recipe>() {
            Ok(recipe) => assert_eq!(recipe.to_string().parse(), Ok(recipe), "seed {seed}: {text}"),
            Err(error) => assert!(error.to_string().starts_with("bad key recipe"), "seed {seed}: {text}"),
        }
    }
}
