//! What the Tab key offers: commands, then names in quotes, then attributes and options.

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

use super::commands;
use super::session::Session;

/// Holds names only, so a shell that waits for a line pins no files.
#[derive(Default)]
pub struct Completion {
    /// The lines of an unfinished statement.
    earlier: String,
    namespaces: Vec<String>,
    /// Each with its families.
    tables: Vec<(String, Vec<String>)>,
}

impl Completion {
    pub fn new(session: &mut Session, earlier: &str) -> Self {
        let mut completion = Self { earlier: earlier.to_owned(), ..Self::default() };
        // If the store cannot be read, the next command says so.
        if let Some(snapshot) = session.store().ok().and_then(|store| store.snapshot().ok()) {
            completion.namespaces = snapshot.namespaces().keys().cloned().collect();
            for table in snapshot.tables() {
                let families = table.descriptor().families.iter().map(|family| family.name.clone());
                completion.tables.push((table.name().to_string(), families.collect()));
            }
        }
        completion
    }

    /// Where in `line` the word at its end starts, and what that could be.
    fn candidates(&self, line: &str) -> (usize, Vec<String>) {
        let text = format!("{}{line}", self.earlier);
        let (statement, quote) = last_statement(&text);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let (command, arguments) = statement.split_at(statement.find(|c| !is_word(c)).unwrap_or(statement.len()));
        let typed = &text[quote.map_or(text.trim_end_matches(is_word).len(), |at| at + 1)..];
        let closing = quote.map_or("", |at| &text[at..=at]);

        let mut choices: Vec<String> = if arguments.is_empty() {
            commands::all().map(|command| format!("{} ", command.name)).collect()
        } else if !arguments.contains(',') {
            let opening = if quote.is_some() { "" } else { "'" };
            let closing = if quote.is_some() { closing } else { "'" };
            self.first_arguments(command).iter().map(|name| format!("{opening}{name}{closing}")).collect()
        } else if quote.is_some() {
            let table = arguments.split(['\'', '"']).nth(1);
            self.tables.iter().filter(|(name, _)| Some(&name[..]) == table).flat_map(|(_, all)| all.clone()).collect()
        } else {
            commands::keys_of(command).iter().map(|key| format!("{key} => ")).collect()
        };
        let lower = typed.to_lowercase();
        choices.retain(|choice| choice.trim_start_matches('\'').to_lowercase().starts_with(&lower));
        choices.sort();
        line.len().checked_sub(typed.len()).map_or((0, Vec::new()), |start| (start, choices))
    }

    fn first_arguments(&self, command: &str) -> Vec<&str> {
        match command {
            "help" => commands::all().map(|command| command.name).collect(),
            _ if command.contains("namespace") => self.namespaces.iter().map(String::as_str).collect(),
            _ => self.tables.iter().map(|(name, _)| &name[..]).collect(),
        }
    }
}

/// The text after the last `;`, and the place in `text` of a quote that is still open.
fn last_statement(text: &str) -> (&str, Option<usize>) {
    let (mut start, mut open, mut characters) = (0, None, text.char_indices());
    while let Some((at, c)) = characters.next() {
        match (c, open) {
            ('\\', _) => _ = characters.next(),
            (';', None) => start = at + 1,
            ('\'' | '"', None) => open = Some((at, c)),
            (_, Some((_, quote))) if c == quote => open = None,
            _ => {}
        }
    }
    (text[start..].trim_start(), open.map(|(at, _)| at))
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(&line[..at]))
    }
}

impl Helper for Completion {}
impl Highlighter for Completion {}
impl Validator for Completion {}
impl Hinter for Completion {
    type Hint = String;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_place_has_its_own_choices() {
        let tables = vec![("ns:calls".into(), vec!["detail".into()]), ("users".into(), vec!["data".into()])];
        let mut completion = Completion { earlier: String::new(), namespaces: vec!["ns".into()], tables };
        for (line, completed) in [
            ("major", "major_compact "),
            ("put 'a;b'; maj", "put 'a;b'; major_compact "),
            ("scan 'ns:", "scan 'ns:calls'"),
            ("scan(\"u", "scan(\"users\""),
            ("scan u", "scan 'users'"),
            ("drop_namespace ", "drop_namespace 'ns'"),
            ("help 'inc", "help 'incr'"),
            ("get 'users', '北', 'd", "get 'users', '北', 'data"),
            ("scan 'users', {rowp", "scan 'users', {ROWPREFIXFILTER => "),
            ("alter 'users', NAME => 'f', KEEP", "alter 'users', NAME => 'f', KEEP_DELETED_CELLS => "),
        ] {
            let (start, choices) = completion.candidates(line);
            assert_eq!(Vec::from_iter(choices.iter().map(|end| format!("{}{end}", &line[..start]))), [completed]);
        }
        completion.earlier = "create 't',\n".into();
        assert_eq!(completion.candidates(" {BLOO"), (2, vec!["BLOOMFILTER => ".to_owned()]));
    }
}
