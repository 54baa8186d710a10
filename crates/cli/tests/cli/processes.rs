//! Processes that are killed, that run side by side, or that may open few files.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::{Folder, KEY, succeeded};

#[test]
fn a_killed_import_is_all_in_or_all_out_and_its_files_are_collected() {
    let folder = Folder::new();
    let import = format!("import in.csv {KEY} --table t --regions 100");
    let generate =
        |day: u64| folder.run(&format!("gen --rows 10000 --duplicates 0 --first-id {day}00000 --out in.csv"));
    generate(1);
    let start = Instant::now();
    folder.run(&import);
    let (whole, mut rng) = (start.elapsed(), fastrand::Rng::with_seed(1));

    let (mut rows, mut killed_with_files) = (10_000, 0);
    for day in 2..200 {
        generate(day);
        let mut child = folder.command(&import).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(whole.mul_f64(1.2 * rng.f64()));
        child.kill().unwrap();
        let finished = child.wait().unwrap().success();

        let now: u64 = folder.run("count t").trim().parse().unwrap();
        assert!(now == rows + 10_000 || now == rows && !finished, "day {day}: {rows} rows became {now}");
        rows = now;
        let is_stray = |path: &PathBuf| {
            path.to_string_lossy().contains(".staging") && path.extension().is_some_and(|e| e == "hfile")
        };
        let strays = folder.files("hbulk-store").into_keys().filter(is_stray).count();
        assert!(strays <= 100, "day {day}: {strays} stray files");
        killed_with_files += u32::from(strays > 0);
        if killed_with_files >= 5 && day > 20 {
            break;
        }
    }
    assert!(killed_with_files >= 5, "too few kills came while files were being written");
    folder.run(&import);
    let verified = folder.command("verify").output().unwrap();
    assert!(verified.status.success() && verified.stderr.is_empty(), "{verified:?}");
}

#[test]
fn imports_at_once_into_a_new_store_all_land() {
    let folder = Folder::new();
    let start = |day: u64| {
        folder.run(&format!("gen --rows 2000 --duplicates 0 --first-id {day}00000 --out {day}.csv"));
        folder.command(&format!("import {day}.csv {KEY} --table t{}", day % 2))
    };
    let mut commands: Vec<_> = (1..=6).map(start).collect();
    let spawn = |command: &mut Command| command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let running: Vec<_> = commands.iter_mut().map(spawn).collect();
    running.into_iter().for_each(|child| _ = succeeded(child.wait_with_output().unwrap()));
    assert_eq!([folder.run("count t0"), folder.run("count t1")], ["6000\n", "6000\n"]);
}

#[test]
fn ten_thousand_regions_need_few_open_files() {
    let folder = Folder::new();
    let run = |line: &str| {
        let mut limited = Command::new("sh");
        limited.args(["-c", &format!("ulimit -n 1024 && exec \"$0\" {line}"), env!("CARGO_BIN_EXE_hbulk")]);
        succeeded(limited.current_dir(folder.path("")).env_remove("HBULK_STORE").output().unwrap())
    };
    for (file, value) in [("old.csv", "old"), ("new.csv", "new")] {
        folder.write(file, (0..20_000).fold("id,v\n".to_owned(), |text, id| text + &format!("{id},{value}\n")));
    }
    run("import old.csv --table t --key id --regions 10000");
    run("import new.csv --table t --method put");
    assert_eq!(run("count t"), "20000\n");
    run("shell -c \"deleteall 't', '7'; flush 't'; major_compact 't'\"");
    assert_eq!(
        run("scan t --column d:v --format cells").lines().filter(|line| line.ends_with("\tnew")).count(),
        19_999
    );
    assert!(run("verify").contains("in 10,000 files"));
}

#[test]
fn a_killed_shell_keeps_every_write_that_it_answered() {
    let folder = Folder::new();
    folder.write("create", "create 't', 'f'");
    folder.run("shell create");
    folder.write("script", (format!("{}flush 't'\n", "incr 't', 'r', 'f:n'\n".repeat(7))).repeat(500));
    let number = |line: &str| line.strip_prefix("COUNTER VALUE = ").map(|number| number.parse::<usize>().unwrap());
    folder.write("read", "get_counter 't', 'r', 'f:n'");
    for answers in 1..30 {
        let mut child = folder.command("shell script").stdout(Stdio::piped()).spawn().unwrap();
        let mut counts = BufReader::new(child.stdout.take().unwrap()).lines().filter_map(|line| number(&line.unwrap()));
        let seen = counts.nth(answers).unwrap();
        child.kill().unwrap();
        let answered = counts.last().unwrap_or(seen);
        assert!(!child.wait().unwrap().success());
        let stored = folder.run("shell read").lines().find_map(number).unwrap();
        assert!((answered..=answered + 1).contains(&stored), "{answered} answered, and {stored} stored");
    }
    folder.run("verify");
}
