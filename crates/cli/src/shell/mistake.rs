//! Failures that know their place in the script.

use std::fmt::Display;
use std::ops::Range;

use crate::failure::Failure;

/// The characters of a long line that are shown on each side of a mistake.
const CONTEXT: usize = 70;

pub type Result<T> = std::result::Result<T, Mistake>;

/// Bytes of the source.
pub type Span = Range<usize>;

#[derive(Debug)]
pub struct Mistake {
    /// Without one, the whole statement is at fault.
    pub span: Option<Span>,
    pub failure: Failure,
}

impl Mistake {
    pub fn at(span: &Span, cause: impl Display) -> Self {
        Self { span: Some(span.clone()), failure: Failure::failed(cause) }
    }

    /// Gives it a place, unless it has one.
    pub fn or_at(self, span: &Span) -> Self {
        Self { span: self.span.or(Some(span.clone())), ..self }
    }
}

impl<E: Into<Failure>> From<E> for Mistake {
    fn from(error: E) -> Self {
        Self { span: None, failure: error.into() }
    }
}

/// Statements as text, and where they came from.
pub struct Source {
    /// What was just typed has none.
    name: Option<String>,
    pub text: String,
}

impl Source {
    pub fn new(name: Option<String>, text: &str) -> Self {
        Self { name, text: text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n") }
    }

    /// Adds the place, the line and a caret to a mistake's message.
    pub fn explain(&self, Mistake { span, failure }: Mistake) -> Failure {
        let Some(span) = span else { return failure };
        match failure {
            Failure::Failed(cause) => Failure::Failed(self.show(&span, &cause)),
            Failure::Usage(cause) => Failure::Usage(self.show(&span, &cause)),
            Failure::Uncertain(cause) => Failure::Uncertain(self.show(&span, &cause)),
            Failure::OutputClosed => Failure::OutputClosed,
        }
    }

    pub fn show(&self, span: &Span, cause: &str) -> String {
        let (before, after) = self.text.split_at(span.start);
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after.split('\n').next().unwrap_or_default();
        let column = before.chars().count();
        let place = self.name.as_ref().map(|name| format!("{name}:{line}:{}: ", column + 1)).unwrap_or_default();

        let visible = |c: char| if c.is_control() { ' ' } else { c };
        let lead: String = before.chars().skip(column.saturating_sub(CONTEXT)).map(visible).collect();
        let shown = || after.char_indices().take(CONTEXT);
        let rest: String = shown().map(|(_, c)| visible(c)).collect();
        let marked: String = shown().filter(|(at, _)| *at < span.len()).map(|(_, c)| visible(c)).collect();
        let width = unicode_width::UnicodeWidthStr::width;
        let (indent, carets) = (" ".repeat(width(lead.as_str())), "^".repeat(width(marked.as_str()).max(1)));
        format!("{place}{cause}\n  {lead}{rest}\n  {indent}{carets}")
    }
}

/// `; did you mean X?` if one of `known` is much like `word`, and else `otherwise`.
pub fn suggestion<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>, otherwise: &str) -> String {
    let word = word.to_lowercase();
    let scored =
        known.into_iter().map(|name| (strsim::damerau_levenshtein(&name.as_ref().to_lowercase(), &word), name));
    let likeliest = scored.min_by_key(|(edits, _)| *edits).filter(|(edits, _)| *edits <= word.len().div_ceil(3));
    likeliest.map_or_else(|| otherwise.to_owned(), |(_, name)| format!("; did you mean {}?", name.as_ref()))
}
