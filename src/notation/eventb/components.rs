//! Parses contexts and machines, finds those that they depend on, and checks them together.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use rossi::{Component, InitialisationEvent, ParseError};
use rossi_build::rodin_ids::RodinIds;
use rossi_build::sc_model::ScModel;
use rossi_build::{Project, ProjectComponent, Severity};

use super::files::{FileKind, Files, stem};
use super::nesting::check_nesting;
use super::xml;
use crate::support::{Diagnostic, SourceFile, Span, did_you_mean};

pub const INITIALISATION: &str = "INITIALISATION";

/// Hears of what is suspicious but allowed.
pub type Warn<'a> = &'a dyn Fn(&Diagnostic);

pub struct Parsed {
    pub component: ProjectComponent,
    pub file: Arc<SourceFile>,
    /// The component as Rodin stores it.
    pub tree: xml::Element,
    /// What the positions in the component count from; none for XML.
    pub origin: Option<Span>,
}

impl Parsed {
    pub fn name(&self) -> &str {
        self.component.component.name()
    }

    fn locate(&self, span: Option<rossi::ast::Span>) -> Span {
        let name = match &self.component.component {
            Component::Context(context) => context.name_span,
            Component::Machine(machine) => machine.name_span,
        };
        let span = span.or(name).filter(|_| self.origin.is_some());
        span.map_or(self.file.span(0, 0), |span| self.file.span(span.start, span.end))
    }

    pub fn dependencies(&self) -> Vec<String> {
        match &self.component.component {
            Component::Context(context) => context.extends.clone(),
            Component::Machine(machine) => machine.refines.iter().chain(&machine.sees).cloned().collect(),
        }
    }
}

pub struct Checked {
    /// The components that were asked for come first.
    pub parsed: Vec<Parsed>,
    pub requested: usize,
    pub project: Project,
    pub model: ScModel,
}

impl Checked {
    /// Reads the components of these files, and those that they see, extend or refine from among `files`.
    pub fn load(files: &Files, paths: &[&Path], warn: Warn) -> Result<Checked, Diagnostic> {
        let mut parsed = Vec::new();
        for path in paths {
            parsed.extend(parse(files, path)?);
        }
        let (requested, mut next) = (parsed.len(), 0);
        while let Some(user) = parsed.get(next) {
            let (dependencies, is_text) = (user.dependencies(), user.origin.is_some());
            for name in dependencies {
                if !parsed.iter().any(|known| known.name() == name) {
                    parsed.push(
                        find(files, &name, is_text)?.ok_or_else(|| missing(files, &name, &parsed[next], &parsed))?,
                    );
                }
            }
            next += 1;
        }
        let project = Project::new("project", parsed.iter().map(|parsed| parsed.component.clone()).collect());
        let (result, model) = rossi_build::check_with_model(&project);
        for found in result.diagnostics.iter().sorted_by_key(|found| found.severity != Severity::Error) {
            let span = parsed.iter().find(|parsed| parsed.name() == found.component()).map(|at| at.locate(found.span));
            let diagnostic = Diagnostic::at(span.unwrap_or_default(), format!("{}: {}", found.origin, found.message));
            match found.severity {
                // The checker drops a faulty element and goes on, which would lose hypotheses.
                Severity::Error => return Err(diagnostic),
                Severity::Warning => warn(&diagnostic),
                Severity::Info => {}
            }
        }
        parsed.iter().try_for_each(|parsed| check_actions(parsed, &model))?;
        Ok(Checked { parsed, requested, project, model })
    }

    pub fn origin_of(&self, name: &str) -> Option<Span> {
        self.parsed.iter().find(|parsed| parsed.name() == name)?.origin
    }

    /// Whether every component was written in ASCII.
    pub fn is_ascii(&self) -> bool {
        self.parsed.iter().all(|parsed| parsed.origin.is_some() && is_ascii_notation(&parsed.file.text))
    }
}

/// Two rules of Rodin that the checker lacks: an event assigns a variable once, and the initialisation reads none.
fn check_actions(parsed: &Parsed, model: &ScModel) -> Result<(), Diagnostic> {
    let Some(machine) = model.machines.get(parsed.name()) else { return Ok(()) };
    for event in &machine.record.events {
        let mut assigned = Vec::new();
        for action in event.actions.iter().filter_map(|action| action.typed.as_ref()) {
            let fault = |what: String| Diagnostic::at(parsed.locate(action.span()), format!("{} {what}", event.label));
            for name in action.assigned_identifiers().iter().flat_map(|target| target.free_identifiers()) {
                if assigned.contains(&name) {
                    return Err(fault(format!("assigns `{name}` more than once")));
                }
                assigned.push(name);
            }
            if event.label == INITIALISATION
                && let Some(name) = action
                    .ba_predicate()
                    .free_identifiers()
                    .iter()
                    .find(|&name| machine.visible_variables.contains(name))
            {
                return Err(fault(format!("reads `{name}`, which has no value yet")));
            }
        }
    }
    Ok(())
}

/// Accented letters, as in comments, do not count against it.
pub fn is_ascii_notation(text: &str) -> bool {
    !text.contains(|character| ('\u{2100}'..='\u{2aff}').contains(&character) || character == '·')
}

/// Rodin's own files if there are any, since the text beside them is then a view of the same components.
pub fn component_files(files: &Files) -> Vec<&Path> {
    let kind = if files.all(FileKind::Xml).next().is_some() { FileKind::Xml } else { FileKind::Text };
    files.all(kind).collect()
}

fn find(files: &Files, name: &str, prefer_text: bool) -> Result<Option<Parsed>, Diagnostic> {
    let kinds = if prefer_text { [FileKind::Text, FileKind::Xml] } else { [FileKind::Xml, FileKind::Text] };
    let pick = |components: Vec<Parsed>| components.into_iter().find(|parsed| parsed.name() == name);
    for path in kinds.into_iter().filter_map(|kind| files.named(name, kind)) {
        if let Some(parsed) = pick(parse(files, path)?) {
            return Ok(Some(parsed));
        }
    }
    let mentions = |path: &&Path| files.read(path).is_ok_and(|file| file.text.contains(name));
    Ok(files.all(FileKind::Text).filter(mentions).find_map(|path| pick(parse(files, path).ok()?)))
}

fn missing(files: &Files, name: &str, user: &Parsed, known: &[Parsed]) -> Diagnostic {
    let stems: Vec<String> = component_files(files).into_iter().map(stem).collect();
    let hint = did_you_mean(name, stems.iter().map(String::as_str).chain(known.iter().map(Parsed::name)));
    let mentions = rossi::component_name_occurrences(if user.origin.is_some() { &user.file.text } else { "" });
    let span = user.locate(mentions.iter().find(|mention| mention.name == name).and_then(|mention| mention.span));
    Diagnostic::at(span, format!("`{}` needs the component `{name}`, which is not beside it{hint}", user.name()))
}

fn parse(files: &Files, path: &Path) -> Result<Vec<Parsed>, Diagnostic> {
    let file = files.read(path)?;
    let start = file.span(0, 0);
    if FileKind::of(path) == Some(FileKind::Xml) {
        let tree = xml::root_of(&file, &["contextFile", "machineFile"])?;
        check_formulas(&tree).map_err(|error| Diagnostic::at(start, error.message))?;
        let name = format!("{}.{}", stem(path), if tree.tag == "contextFile" { "buc" } else { "bum" });
        let component =
            ProjectComponent::from_xml(name, &file.text).map_err(|e| Diagnostic::at(start, e.to_string()))?;
        return Ok(vec![Parsed { component, file, tree, origin: None }]);
    }
    if file.text.trim_start().starts_with("package(load_event_b_project") {
        return Err(Diagnostic::at(start, "this is a ProB Prolog export, not Event-B text; give the Rodin project"));
    }
    let code = rossi::comments::mask_comments(&file.text);
    check_nesting(&code, file.whole())?;
    let components =
        rossi::parse_components(&file.text).map_err(|error| syntax_error(&error, file.whole(), &file.text))?;
    if let Some(at) = code.find('\u{fffd}') {
        return Err(Diagnostic::at(file.span(at, at), "these bytes are neither UTF-8 nor UTF-16"));
    }
    (components.into_iter())
        .map(|mut component| {
            adopt_initialisation(&mut component);
            let text = rossi::to_xml(&component);
            let tree = xml::parse(&text).map_err(|(_, why)| Diagnostic::at(start, why))?;
            let mut component = ProjectComponent::from_parsed(rossi::component_filename(&component), component, None);
            component.rodin_ids =
                RodinIds::from_xml(&text).map_err(|error| Diagnostic::at(start, error.to_string()))?;
            Ok(Parsed { component, file: file.clone(), tree, origin: Some(file.whole()) })
        })
        .collect()
}

fn check_formulas(element: &xml::Element) -> Result<(), Diagnostic> {
    let mut formulas = ["predicate", "expression", "assignment"].into_iter().filter_map(|key| element.get(key));
    formulas.try_for_each(|formula| check_nesting(formula, Span::NOWHERE))?;
    element.children.iter().try_for_each(check_formulas)
}

/// `rossi` reads some spellings of the initialisation, such as one with `begin` or witnesses, as an ordinary event.
fn adopt_initialisation(component: &mut Component) {
    let Component::Machine(machine) = component else { return };
    let position = machine.events.iter().position(|event| {
        event.name == INITIALISATION
            && event.parameters.is_empty()
            && event.guards.is_empty()
            && event.refines.iter().all(|target| target.name == INITIALISATION)
    });
    if let (Some(position), None) = (position, &machine.initialisation) {
        let rossi::Event { actions, comment, extended, with, witnesses, span, name_span, .. } =
            machine.events.remove(position);
        machine.initialisation =
            Some(InitialisationEvent { actions, comment, extended, with, witnesses, span, name_span });
    }
}

/// An error in `text`, which lies under `origin`.
pub fn syntax_error(error: &ParseError, origin: Span, text: &str) -> Diagnostic {
    if let ParseError::MultipleErrors(errors) = error
        && let Some(first) = errors.first()
    {
        return syntax_error(first, origin, text);
    }
    let by_position = error.position().map(|(line, column)| {
        let start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        start + text[start..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum::<usize>()
    });
    let start = error.span().map(|span| span.start).or(by_position).unwrap_or(0).min(text.len());
    let message = match error {
        ParseError::PestError { message, .. } => {
            message.lines().last().unwrap_or_default().trim_start_matches([' ', '=']).to_owned()
        }
        other => other.to_string(),
    };
    Diagnostic::at(origin.part(start, error.span().map_or(start, |span| span.end.clamp(start, text.len()))), message)
}
