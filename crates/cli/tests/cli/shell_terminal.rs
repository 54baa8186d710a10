//! The shell at a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::time::Duration;

use crossbeam_channel::Receiver;
use nix::pty::{Winsize, openpty};

use crate::Folder;

/// Only so that a shell that never answers fails the test, and does not hang it.
const PATIENCE: Duration = Duration::from_secs(120);
const PROMPT: &str = "hbulk> ";

struct Terminal {
    shell: Child,
    keyboard: File,
    screen: Receiver<u8>,
}

impl Terminal {
    fn open(folder: &Folder) -> Self {
        let pty = openpty(&Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        let mut command = folder.command("shell");
        command.env("TERM", "xterm").env("HBULK_HISTORY", folder.path("history"));
        let shell = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        // It holds little, so a shell that prints much has to wait for the test.
        let (keyboard, (sender, screen)) = (File::from(pty.master), crossbeam_channel::bounded(4096));
        let bytes = std::io::BufReader::new(keyboard.try_clone().unwrap()).bytes();
        std::thread::spawn(move || bytes.map_while(Result::ok).try_for_each(|byte| sender.send(byte)));
        let mut terminal = Self { shell, keyboard, screen };
        terminal.press("", &[PROMPT]);
        terminal
    }

    /// Types keys, and gives what is shown up to the last of the `answers`.
    #[track_caller]
    fn press(&mut self, keys: &str, answers: &[&str]) -> String {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        let mut shown = Vec::new();
        for answer in answers {
            while !shown.ends_with(answer.as_bytes()) {
                let byte = self.screen.recv_timeout(PATIENCE);
                shown.push(byte.unwrap_or_else(|_| panic!("no {answer:?} in {:?}", String::from_utf8_lossy(&shown))));
            }
        }
        String::from_utf8(shown).unwrap()
    }

    fn end(&mut self, keys: &str) {
        self.press(keys, &[]);
        assert!(self.shell.wait().unwrap().success());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

#[test]
fn a_session_continues_lines_completes_and_remembers() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder);
    terminal.press("create 'calls',\r", &["hbulk* "]);
    terminal.press("{NAME => 'f', VERS\t3}\r", &["Created table calls", "Took", PROMPT]);
    terminal.press("scna 'calls'\r", &["did you mean scan?", "^^^^", PROMPT]);
    terminal.press("truncate 'calls',\r", &["hbulk* "]);
    terminal.press("'dropped\x03", &["\n", PROMPT]);
    terminal.press("inc\t'ca\t, 'r', 'f:n'\r", &["COUNTER VALUE = 1", PROMPT]);
    terminal.end("\x04");
    assert!(folder.shell("describe 'calls'").contains(" VERSIONS => '3'"));

    let mut terminal = Terminal::open(&folder);
    terminal.press("\x1B[A\r", &["COUNTER VALUE = 2", PROMPT]);
    terminal.end("exit\r");
}

#[test]
fn an_idle_shell_sees_other_processes_and_pins_no_files() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder);
    folder.shell("create 't', 'f'; put 't', 'r', 'f:q', 'x' * 100_000; flush 't'");
    terminal.press("count 't'\r", &["1 row(s)", PROMPT]);
    folder.shell("disable 't'; drop 't'");
    assert!(folder.files("hbulk-store").values().all(|bytes| bytes.len() < 100_000));
    terminal.press("count 't'\r", &["there is no table t", PROMPT]);
    terminal.end("quit\r");
}

#[test]
fn an_interrupt_stops_a_scan_and_not_the_shell() {
    let folder = Folder::new();
    folder.import(&String::from_iter((0..20_000).map(|id| format!("{id}\n"))).replacen('0', "id", 1), "--key id");
    let mut terminal = Terminal::open(&folder);
    terminal.press("scan 't'; truncate 't'\r", &["COLUMN+CELL"]);
    let interrupt = format!("kill -INT {}", terminal.shell.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert!(!terminal.press("", &["interrupted", PROMPT]).contains("row(s)"));
    terminal.press("count 't'\r", &["19999 row(s)", PROMPT]);
    terminal.end("\x04");
}
