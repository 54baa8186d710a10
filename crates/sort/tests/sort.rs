//! The sort against the standard library's.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use hbulk_sort::{SortOptions, Sorted, Sorter};

type Item = (Vec<u8>, u64, Vec<u8>);

fn sort(items: &[Item], memory: usize, threads: usize) -> Sorted {
    let sorter =
        Sorter::new(SortOptions { memory, writers: threads, mergers: threads, spill_dir: std::env::temp_dir() });
    std::thread::scope(|scope| {
        for part in items.chunks(items.len().div_ceil(threads).max(1)) {
            scope.spawn(|| {
                let mut writer = sorter.writer();
                for (key, rank, payload) in part.iter() {
                    let (front, back) = payload.split_at(payload.len() / 3);
                    writer.push(key, *rank, &[front, back]).unwrap();
                }
                writer.finish();
            });
        }
    });
    sorter.finish().unwrap()
}

fn ranges(sorted: &Sorted, cuts: &[Vec<u8>]) -> Vec<Vec<Item>> {
    let range = |at: usize| {
        let start = at.checked_sub(1).map_or(&[][..], |before| &cuts[before]);
        let mut merge = sorted.range(start, cuts.get(at).map(Vec::as_slice)).unwrap();
        let mut items = Vec::new();
        while let Some(record) = merge.next_record().unwrap() {
            assert!(record.padded_payload().starts_with(record.payload()));
            items.push((record.key().to_vec(), record.rank(), record.payload().to_vec()));
        }
        assert!(merge.next_record().unwrap().is_none());
        items
    };
    (0..=cuts.len()).map(range).collect()
}

fn random_key(rng: &mut fastrand::Rng, shape: u8, index: usize) -> Vec<u8> {
    match shape {
        0 => format!("{:08x}", rng.u32(..)).into_bytes(),
        1 => (0..rng.usize(..20)).map(|_| [0, 1, 0xFF][rng.usize(..3)]).collect(),
        2 => format!("{}/{}/{}", "shared ".repeat(9), rng.u8(..3), rng.u16(..900)).into_bytes(),
        3 => format!("{index:09}").into_bytes(),
        4 => format!("{:09}", 1_000_000 - index).into_bytes(),
        _ => {
            if rng.u8(..10) == 0 {
                vec![rng.u8(..)]
            } else {
                b"hot".to_vec()
            }
        }
    }
}

#[test]
fn any_budget_and_any_cuts_give_the_same_order() {
    for seed in 0..72 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let shape = (seed % 6) as u8;
        let mut items: Vec<Item> = (0..[0, 1, 300, 20_000][rng.usize(..4)])
            .map(|index| {
                let len = if rng.u16(..3000) == 0 { 300_000 } else { rng.usize(..200) };
                (random_key(&mut rng, shape, index), rng.u64(..), vec![index as u8; len])
            })
            .collect();
        let sorted = sort(&items, [0, 1 << 20, 3 << 20, 64 << 20][rng.usize(..4)], rng.usize(1..5));
        items.sort();
        assert_eq!(sorted.bounds(), items.first().zip(items.last()).map(|(a, b)| (&a.0[..], &b.0[..])), "seed {seed}");

        let parts = rng.usize(1..40);
        let even = sorted.even_cuts(parts).unwrap();
        assert_eq!(even, sort(&items, 64 << 20, 1).even_cuts(parts).unwrap(), "seed {seed}");
        for cuts in [even, sorted.rough_cuts(parts)] {
            let cut = ranges(&sorted, &cuts);
            assert!(
                cut.len() <= parts && (items.is_empty() || cut.iter().all(|range| !range.is_empty())),
                "seed {seed}"
            );
            assert!(cut.concat() == items, "seed {seed}");
        }

        let mut cuts: Vec<_> = (0..20).map(|at| random_key(&mut rng, shape, at * 1000)).collect();
        cuts.sort();
        assert!(ranges(&sorted, &cuts).concat() == items, "seed {seed}");
    }
}

fn random_items(count: u64) -> Vec<Item> {
    let mut rng = fastrand::Rng::with_seed(count);
    (0..count).map(|rank| (random_key(&mut rng, 0, 0), rank, vec![7; 100])).collect()
}

#[test]
fn records_that_fit_never_touch_the_disk() {
    let sorter =
        Sorter::new(SortOptions { memory: 16 << 20, writers: 4, mergers: 4, spill_dir: "no such folder".into() });
    let mut writer = sorter.writer();
    let items = random_items(200_000);
    let failed_at = items.iter().position(|(key, rank, payload)| writer.push(key, *rank, &[payload]).is_err());
    // One writer may use the shares of the others. A record takes 126 bytes and its entry 16.
    assert!((110_000..118_200).contains(&failed_at.unwrap()), "{failed_at:?}");
}

#[test]
fn hundreds_of_runs_are_merged_down() {
    let mut items = random_items(400_000);
    let sorted = sort(&items, 300 << 10, 2);
    items.sort();
    assert!(ranges(&sorted, &[]).concat() == items);
}

#[test]
fn releasing_what_was_read_leaves_the_rest() {
    let mut items = random_items(100_000);
    let sorted = sort(&items, 4 << 20, 2);
    items.sort();
    for at in [0, 1, 30_000, 99_999] {
        sorted.release_below(&items[at].0);
        let (mut rest, mut count) = (sorted.range(&items[at].0, None).unwrap(), 0);
        while rest.next_record().unwrap().is_some() {
            count += 1;
        }
        assert_eq!(count, items.len() - at);
    }
}

#[test]
fn cuts_are_even() {
    let items = random_items(200_000);
    for (memory, spills) in [(256 << 20, false), (8 << 20, true)] {
        let sorted = sort(&items, memory, 2);
        assert_eq!(sorted.spilled_bytes() > 0, spills);
        let sizes = |cuts: Vec<_>| ranges(&sorted, &cuts).iter().map(Vec::len).collect::<Vec<_>>();
        let (even, rough) = (sizes(sorted.even_cuts(50).unwrap()), sizes(sorted.rough_cuts(50)));
        assert!(even.len() == 50 && even.iter().all(|size| (3990..4010).contains(size)), "{even:?}");
        assert!(rough.len() > 45 && rough.iter().all(|&size| size < 5000), "{rough:?}");
    }
    assert_eq!(sort(&items[..100], 1 << 20, 2).even_cuts(100).unwrap().len(), 99);
    assert_eq!(sort(&items[..100], 1 << 20, 2).even_cuts(1000).unwrap().len(), 99);
}
