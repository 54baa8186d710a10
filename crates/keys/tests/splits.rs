//! Even splits, against HBase's own and against recipes.

use hbulk_keys::Algorithm::{self, Decimal, Hex, Sample, Uniform};
use hbulk_keys::{SplitError, even_splits, even_splits_for};

#[test]
fn even_splits_are_those_of_region_splitter() {
    let cases: Vec<_> = include_str!("region_splitter.txt").lines().filter(|line| !line.starts_with('#')).collect();
    assert!(cases.len() > 80);
    for line in cases {
        let words: Vec<_> = line.split(' ').collect();
        let algorithm: Algorithm = words[0].parse().unwrap();
        let bytes = |word: &str| match algorithm {
            Uniform => {
                (0..word.len()).step_by(2).map(|at| u8::from_str_radix(&word[at..at + 2], 16).unwrap()).collect()
            }
            _ => word.as_bytes().to_vec(),
        };
        let [first, last] = [words[2], words[3]].map(|word| (word != "-").then(|| bytes(word)));
        let expected = (words[5] != "refused").then(|| words[5..].iter().copied().map(bytes).collect());
        let splits = even_splits(algorithm, words[1].parse().unwrap(), first.as_deref(), last.as_deref());
        assert_eq!(splits.ok(), expected, "{line}");
    }
}

#[test]
fn requests_are_checked() {
    assert_eq!(even_splits(Hex, 1, None, None), Ok(vec![]));
    assert_eq!(even_splits(Hex, 0, None, None), Err(SplitError::Regions(0)));
    assert_eq!(even_splits(Hex, usize::MAX, None, None), Err(SplitError::Regions(usize::MAX)));
    assert_eq!(even_splits(Sample, 4, None, None), Err(SplitError::NeedsSample));
    for bound in ["", "+1", "1_0", "g"] {
        assert!(matches!(even_splits(Hex, 4, Some(bound.as_bytes()), None), Err(SplitError::BadBound { .. })));
    }
    for algorithm in [Sample, Hex, Decimal, Uniform] {
        assert_eq!(algorithm.to_string().parse(), Ok(algorithm));
    }
}

/// The split points, or the error. An empty `data` or bound is one that is not given.
fn splits(recipe: &str, algorithm: Algorithm, regions: usize, data: [&str; 2], bounds: [&str; 2]) -> String {
    let data = (!data[1].is_empty()).then_some((data[0].as_bytes(), data[1].as_bytes()));
    let [first, last] = bounds.map(|bound| (!bound.is_empty()).then_some(bound.as_bytes()));
    match even_splits_for(algorithm, regions, &recipe.parse().expect("a valid recipe"), data, first, last) {
        Ok(splits) => splits.iter().map(|split| split.escape_ascii().to_string()).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    }
}

const NONE: [&str; 2] = ["", ""];

#[test]
fn width_and_range_come_from_the_recipe_and_the_data() {
    for (recipe, algorithm, regions, data, expected) in [
        ("hash(id, 8) + id", Hex, 4, ["8f14e45f7", "c4ca42381"], "40000000 80000000 c0000000"),
        ("hash(id, 8) + id", Hex, 7, NONE, "24924924 49249248 6db6db6c 92492490 b6db6db4 db6db6d8"),
        ("'t|' + hash(id, 2) + id", Uniform, 4, NONE, "t|40 t|80 t|c0"),
        ("salt(256, id) + id", Decimal, 4, NONE, "40 80 c0"),
        ("salt(16, id) + id", Hex, 10, NONE, "1 3 4 6 8 9 b c e"),
        ("phoenix_salt(4) + id", Hex, 4, NONE, r"\x01 \x02 \x03"),
        ("hex(id, 6) + x", Hex, 4, ["000000ff", "0003ffzz"], "000100 000200 000300"),
        ("'u' + pad(id, 6)", Decimal, 4, ["u001000", "u001399"], "u001100 u001200 u001300"),
        ("pad(id, 3)", Hex, 2, NONE, "500"),
        ("id", Decimal, 3, ["1", "999"], "400 700"),
        ("id + '|' + x", Decimal, 2, ["10|a", "29|b"], "20"),
        ("id + pad(x, 2)", Decimal, 2, ["1099", "2900"], "20"),
        ("id", Hex, 2, ["00000000-1111", "ffffffff-2222"], "80000000"),
        ("id", Uniform, 2, ["a", "d"], "c"),
        ("long(id)", Uniform, 2, ["\0\0\0\0\0\0\0\0", "\0\0\0\0\0\0\0\x07"], r"\x00\x00\x00\x00\x00\x00\x00\x04"),
        ("id", Decimal, 1, ["x", "x"], ""),
    ] {
        assert_eq!(splits(recipe, algorithm, regions, data, NONE), expected, "{recipe}");
    }
}

#[test]
fn given_bounds_win() {
    assert_eq!(splits("'u' + pad(id, 6)", Decimal, 2, ["u000001", "u000009"], ["0", "999"]), "u000500");
    assert_eq!(splits("'u' + pad(id, 6)", Decimal, 2, ["u000100", "u000109"], ["", "u000299"]), "u000200");
    assert_eq!(splits("hash(id, 8) + id", Hex, 2, NONE, ["80000000", ""]), "c0000000");
    assert_eq!(splits("id", Hex, 2, ["x", "y"], ["00", "ff"]), "80");
}

#[test]
fn splits_that_would_miss_the_keys_are_refused() {
    for (recipe, algorithm, regions, data, words) in [
        ("id", Hex, 2, ["alice", "dave"], "not hex numbers (one starts with `alice`)"),
        ("id", Hex, 2, ["0A", "FF"], "not hex numbers"),
        ("id", Decimal, 2, ["10", "9f"], "not decimal numbers"),
        ("hash(id)", Decimal, 2, NONE, "not decimal numbers"),
        ("long(id)", Hex, 2, NONE, "not hex numbers"),
        ("pad(id, 4)", Decimal, 4, ["0001", "0003"], "holds 3 values, fewer than the 4 regions"),
        ("salt(16, id) + id", Hex, 17, NONE, "holds 16 values"),
        ("phoenix_salt(4) + id", Uniform, 5, NONE, "holds 4 values"),
        ("id", Uniform, 2, ["a", "a"], "no range"),
    ] {
        let error = splits(recipe, algorithm, regions, data, NONE);
        assert!(error.contains(words), "{recipe}: {error}");
    }
}

#[test]
fn splits_ascend_strictly_inside_the_data() {
    let mut made = 0;
    for seed in 0..5000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let recipe = rng.choice(["id", "'1' + id", "pad(id, 6)", "hex(id, 5)", "long(id)", "reverse(id)"]).unwrap();
        let recipe: hbulk_keys::Recipe = recipe.parse().unwrap();
        let mut keys = [Vec::new(), Vec::new()];
        for key in &mut keys {
            let id = (rng.u32(..1_000_000) >> rng.u32(..20)).to_string();
            recipe.build(|_| Some(id.as_bytes()), key).unwrap();
        }
        keys.sort();
        let (algorithm, regions) = (rng.choice([Hex, Decimal, Uniform]).unwrap(), rng.usize(2..300));
        let Ok(splits) = even_splits_for(algorithm, regions, &recipe, Some((&keys[0], &keys[1])), None, None) else {
            continue;
        };
        made += 1;
        assert_eq!(splits.len(), regions - 1, "seed {seed}");
        assert!(splits.is_sorted_by(|a, b| a < b) && splits[0] > keys[0], "seed {seed}");
        assert!(splits[regions - 2] <= keys[1] || splits[regions - 2].starts_with(&keys[1]), "seed {seed}");
    }
    assert!(made > 2500, "only {made} requests gave splits");
}
