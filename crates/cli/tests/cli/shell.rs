//! `hbulk shell`: where scripts come from, and how they fail.

use std::io::Write;
use std::process::{Output, Stdio};

use crate::{Folder, project_file, succeeded};

impl Folder {
    fn try_shell(&self, commands: &str) -> Output {
        self.command("shell -c").arg(commands).output().unwrap()
    }

    /// What the commands print, with runs of spaces as one.
    #[track_caller]
    pub fn shell(&self, commands: &str) -> String {
        let squeezed = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ") + "\n";
        succeeded(self.try_shell(commands)).lines().map(squeezed).collect()
    }

    #[track_caller]
    pub fn shell_fails(&self, commands: &str, status: i32, message: &str) {
        let output = self.try_shell(commands);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(status) && said.contains(message),
            "{commands}: {}, {said}",
            output.status
        );
    }

    /// Every version that a scan of `t` gives, as `row column timestamp value`, or with a marker's type.
    #[track_caller]
    pub fn versions(&self, options: &str) -> Vec<String> {
        let scan = self.shell(&format!("scan 't', {{VERSIONS => 9, {options}}}"));
        let brief = |line: &str| {
            let labels = [" column=", ", timestamp=", ", value=", ", type="];
            labels.iter().fold(line.to_owned(), |line, label| line.replace(label, " "))
        };
        scan.lines().filter(|line| line.contains("column=")).map(brief).collect()
    }
}

#[test]
fn a_script_comes_from_a_file_or_standard_input() {
    let folder = Folder::new();
    folder
        .write("s", "\u{FEFF}# a comment\r\ncreate 't',\r\n  'f'\r\nput('t', 'a', 'f:q', 1); exit\r\ntruncate 't'\r\n");
    assert_eq!(folder.run("shell s"), "Created table t\n");
    for (line, row) in [("shell", "b"), ("shell -", "c")] {
        let mut shell = folder.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        write!(shell.stdin.take().unwrap(), "put 't', '{row}', 'f:q', 2").unwrap();
        succeeded(shell.wait_with_output().unwrap());
    }
    assert_eq!(folder.cells("t"), ["a f:q=1", "b f:q=2", "c f:q=2"]);

    folder.fails("shell missing", 1, "cannot read the script missing");
    folder.write("latin", b"list\nput 'caf\xE9'");
    folder.fails("shell latin", 2, "latin:2:9: a script must be UTF-8");
}

#[test]
fn a_script_stops_at_its_first_error_and_shows_the_place() {
    let folder = Folder::new();
    folder.write("s", "create 't', 'f'\nalter 't', NAME => '北', VERSION => 2\ncreate 'u', 'f'\n");
    let message = "error: s:2:25: VERSION is not an attribute of a family; did you mean VERSIONS?
  alter 't', NAME => '北', VERSION => 2
                           ^^^^^^^
";
    folder.fails("shell s", 1, message);
    assert_eq!(folder.shell("list"), "TABLE\nt\n1 row(s)\n");

    folder.shell_fails("put 't', 'r', 'f:q'", 1, "-c:1:20: put needs a value; write put 'table', 'row'");
    folder.shell_fails("drop 't', 'u'", 1, "-c:1:11: drop takes no more arguments");
    folder.shell_fails(
        "create 'users', 'f'; scan 'user'",
        1,
        "no table user in the store hbulk-store; did you mean users?",
    );
    folder.shell_fails("exit 4; create 'u', 'f'", 1, "ended by exit 4");
}

#[test]
fn nothing_runs_if_any_statement_is_not_understood() {
    let folder = Folder::new();
    for (second, message) in [
        ("put 't', 'r", "-c:2:10: this string has no closing quote"),
        ("scna 't'", "-c:2:1: there is no command scna; did you mean scan?"),
        ("snapshot 't', 's'", "the command snapshot is not supported"),
        ("t = get_table 't'", "variables are not supported"),
    ] {
        folder.shell_fails(&format!("create 't', 'f'\n{second}"), 2, message);
    }
    assert!(!folder.path("hbulk-store").exists());
}

#[test]
fn only_a_change_that_succeeds_creates_the_store() {
    let folder = Folder::new();
    let said = folder.shell("list; exists 't'; list_namespace; status 'detailed'; version; help");
    assert!(said.starts_with("TABLE\n0 row(s)\nTable t does not exist\nNAMESPACE\ndefault\n1 row(s)\n"), "{said}");
    folder.shell_fails("put 't', 'r', 'f:q', 'v'", 1, "there is no table t");
    folder.shell_fails("create 'ns:t', 'f'", 1, "there is no namespace ns");
    assert!(!folder.path("hbulk-store").exists());
    assert!(folder.shell("list; create 't', 'f'; status").contains("1 table(s), 1 region(s)"));
}

#[test]
fn a_closed_output_does_not_pass_for_a_finished_script() {
    let folder = Folder::new();
    folder.shell("create 't', 'f'");
    for (commands, status) in [("scan 't'", 0), ("scan 't'; exit", 0), ("scan 't'; put 't', 'r', 'f:q', 1", 1)] {
        let closed = std::io::pipe().unwrap().1;
        let output = folder.command("shell -c").arg(commands).stdout(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{commands}");
    }
}

#[test]
fn every_command_has_help_and_is_in_the_manual() {
    let (folder, manual) = (Folder::new(), std::fs::read_to_string(project_file("docs/shell.md")).unwrap());
    let help = folder.run("shell -c help");
    let commands = Vec::from_iter(help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()));
    assert!(commands.len() > 35, "{help}");
    for command in commands {
        let help = folder.shell(&format!("help '{command}'"));
        assert!(help.starts_with(command) && manual.contains(&format!("`{command}")), "{command}");
        let keys = help.split_once("Keys:").unwrap_or_default().1;
        keys.split_whitespace().for_each(|key| assert!(manual.contains(key), "{key}"));
    }
    assert!(folder.shell("help 'dml'").starts_with("dml:\nput "));
}

#[test]
fn the_manuals_examples_run() {
    let (folder, manual) = (Folder::new(), std::fs::read_to_string(project_file("docs/shell.md")).unwrap());
    let examples = Vec::from_iter(manual.split("```ruby\n").skip(1).filter_map(|rest| rest.split("```").next()));
    assert!(folder.shell(&examples.concat()).contains("COUNTER VALUE = 1"));
}
