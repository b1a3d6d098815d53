//! What a command works on.

use std::path::{Path, PathBuf};

use super::arguments::Options;
use crate::job::disprove::Input;
use crate::job::{self, Error, Format, Model, Session};
use crate::support::Diagnostic;

/// The input of a job, in a form that its thread can own.
#[derive(Clone)]
pub enum Source {
    File(PathBuf, Format),
    Sequent(String, Option<Format>),
}

impl Source {
    pub fn of(file: PathBuf, options: &Options) -> Result<Source, Error> {
        let format = options.format.map_or_else(|| Format::of(&file), Ok)?;
        Ok(Source::File(file, format))
    }

    pub fn input(&self) -> Input<'_> {
        match self {
            Source::File(path, format) => Input::File(path, *format),
            Source::Sequent(text, format) => Input::Typed(text, *format),
        }
    }

    pub fn path(&self) -> &Path {
        if let Source::File(path, _) = self { path } else { Path::new("--sequent") }
    }

    /// The process ends after one job, so the model is never freed: that could take long.
    pub fn load(&self, session: &Session) -> Result<&'static dyn Model, Error> {
        let Source::File(path, format) = self else { return Err(Diagnostic::new("a sequent is no model").into()) };
        Ok(Box::leak(job::load(path, *format, session)?))
    }
}
