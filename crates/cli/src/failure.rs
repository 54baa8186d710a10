//! Errors, as messages and exit statuses.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Nothing was changed.
    Failed(String),
    /// The flags or the settings are wrong.
    Usage(String),
    /// The work may have been done, and is safe to rerun.
    Uncertain(String),
    /// Whoever read our output has had enough, as `head` does.
    OutputClosed,
}

impl Failure {
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }

    pub fn usage(cause: impl Display) -> Self {
        Self::Usage(cause.to_string())
    }
}

/// Writes a line to standard error. That this fails must not change how a job ends.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Tells the user, and gives the exit status.
pub fn report(failure: Failure) -> ExitCode {
    let (status, message) = match failure {
        Failure::OutputClosed => return ExitCode::SUCCESS,
        Failure::Failed(message) => (1, message),
        Failure::Usage(message) => (2, message),
        Failure::Uncertain(message) => (3, message),
    };
    tell(format_args!("error: {}", message.trim_end()));
    ExitCode::from(status)
}

/// The commands read files through the libraries, so a bare I/O error is one of their output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Failed(format!("cannot write the output: {error}")),
        }
    }
}

impl From<hbulk_pipeline::Error> for Failure {
    fn from(error: hbulk_pipeline::Error) -> Self {
        match error {
            hbulk_pipeline::Error::Store(error) => error.into(),
            hbulk_pipeline::Error::Unfinished { .. } => Self::Uncertain(error.to_string()),
            error if error.is_usage() => Self::usage(error),
            error => Self::failed(error),
        }
    }
}

impl From<hbulk_engine::Error> for Failure {
    fn from(error: hbulk_engine::Error) -> Self {
        match error {
            error if error.is_uncertain() => Self::Uncertain(error.to_string()),
            error => Self::failed(error),
        }
    }
}

impl From<hbulk_hfile::Error> for Failure {
    fn from(error: hbulk_hfile::Error) -> Self {
        Self::failed(error)
    }
}

impl From<hbulk_fs::Error> for Failure {
    fn from(error: hbulk_fs::Error) -> Self {
        Self::failed(error)
    }
}
