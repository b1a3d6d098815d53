//! A limit on the brackets that `rossi`'s grammar reads more than once, so that each level multiplies its time.

use crate::support::{Diagnostic, Span};

const MAX_LEVELS: usize = 10;

/// `code` has no comments, and lies under `origin`.
pub fn check_nesting(code: &str, origin: Span) -> Result<(), Diagnostic> {
    let (mut open, mut levels) = (Vec::new(), 0);
    for (at, bracket) in code.match_indices(['(', '{', ')', '}']) {
        if matches!(bracket, "(" | "{") {
            let counts = usize::from(bracket == "{" || code[..at].trim_end().ends_with("bool"));
            open.push(counts);
            levels += counts;
        } else {
            levels -= open.pop().unwrap_or(0);
        }
        if levels > MAX_LEVELS {
            let message = format!("braces and `bool` are nested more deeply than the limit of {MAX_LEVELS} levels");
            return Err(Diagnostic::at(origin.part(at, at + 1), message));
        }
    }
    Ok(())
}
