//! Readies a text for the grammar, keeping every offset: blanks comments, and marks where definitions start.

use crate::support::{Diagnostic, MAX_NESTING, SourceFile, Span};

pub struct Prepared {
    pub text: String,
    /// What stands between each `{-#` and `#-}`.
    pub pragmas: Vec<Span>,
}

pub fn prepare(file: &SourceFile) -> Result<Prepared, Diagnostic> {
    let mut bytes = file.text.clone().into_bytes();
    let mut pragmas = Vec::new();
    let (mut at, mut depth) = (0, 0usize);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let comment = match rest {
            [b'-', b'-', ..] => Some(rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())),
            [b'{', b'-', ..] if is_set(rest) => None,
            [b'{', b'-', ..] => {
                let unclosed = || Diagnostic::at(file.span(at, at + 2), "this comment is never closed with `-}`");
                Some(block_comment(rest).ok_or_else(unclosed)?)
            }
            _ => None,
        };
        if let Some(length) = comment {
            if length >= 6 && rest.starts_with(b"{-#") && rest[..length].ends_with(b"#-}") {
                pragmas.push(file.span(at + 3, at + length - 3));
            }
            bytes[at..at + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            at += length;
            continue;
        }
        // Square brackets do not come in pairs: `[>` and `[T=` are never closed. The parser counts their levels.
        match rest[0] {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(too_deep(file.span(at, at + 1)));
        }
        at += token_length(&bytes, at);
    }
    mark_definitions(&mut bytes);
    Ok(Prepared { text: String::from_utf8(bytes).expect("only whole characters were blanked"), pragmas })
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::at(span, format!("this is nested more deeply than the limit of {MAX_NESTING} levels"))
}

/// Whether `{-1` starts a set like `{-1..1}`, `{-1, 0}` or `{-1}`, although FDR would see a comment.
fn is_set(text: &[u8]) -> bool {
    let digits = text[2..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && matches!(text[2 + digits..].trim_ascii_start(), [b'.', b'.', ..] | [b',' | b'}', ..])
}

/// The length of the comment at the start of `text`. Comments nest.
fn block_comment(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    while at + 1 < text.len() {
        match &text[at..at + 2] {
            b"{-" if at == 0 || !is_set(&text[at..]) => (depth, at) = (depth + 1, at + 2),
            b"-}" if depth == 1 => return Some(at + 2),
            b"-}" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    None
}

/// The length of the string or character literal at `at`, or else 1.
fn token_length(text: &[u8], at: usize) -> usize {
    let in_name = at > 0 && (text[at - 1].is_ascii_alphanumeric() || b"_'".contains(&text[at - 1]));
    match &text[at..] {
        [b'\'', b'\\', _, b'\'', ..] if !in_name => 4,
        [b'\'', _, b'\'', ..] if !in_name => 3,
        [b'"', rest @ ..] => {
            let mut length = 0;
            while let Some(&byte) = rest.get(length).filter(|&&byte| byte != b'"') {
                length += if byte == b'\\' { 2 } else { 1 };
            }
            length + 2
        }
        _ => 1,
    }
}

/// Turns the line end before `(a, b) = ...` or `<a, b> = ...` into a record separator.
fn mark_definitions(text: &mut [u8]) {
    let mut start = 0;
    while let Some(length) = text[start..].iter().position(|&byte| byte == b'\n') {
        start += length + 1;
        let line = text[start..].split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii();
        if matches!(line.first(), Some(b'(' | b'<')) && defines_pattern(line) {
            text[start - 1] = 0x1E;
        }
    }
}

fn defines_pattern(line: &[u8]) -> bool {
    let (mut depth, mut at, mut previous) = (0i64, 0, b' ');
    while let Some(&byte) = line.get(at) {
        match byte {
            b'(' | b'{' | b'[' => depth += 1,
            b')' | b'}' | b']' => depth -= 1,
            b'=' if depth == 0 => return !b"<>!=|".contains(&line[at - 1]) && line.get(at + 1) != Some(&b'='),
            // In a pattern, no word follows a closing bracket or another word, as `let` or a new definition would.
            _ if depth == 0 && byte.is_ascii_alphabetic() && line[at - 1] == b' ' && !b"<,^.@".contains(&previous) => {
                return false;
            }
            _ => {}
        }
        if depth < 0 {
            return false;
        }
        previous = if byte == b' ' { previous } else { byte };
        at += token_length(line, at);
    }
    false
}
