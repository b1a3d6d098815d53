//! The proof obligations of a file, folder or archive: stored ones from `.bpo` files, and generated ones otherwise.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::EventB;
use super::components::{Checked, Warn, component_files};
use super::files::{FileKind, Files, Selection, stem};
use super::proof_file::{Labels, ProofFile};
use super::xml::{self, Element};
use crate::model::Sequent;
use crate::support::{Diagnostic, Sources};

/// Rodin calls an obligation discharged above this confidence, and merely reviewed up to it.
const REVIEWED: i32 = 500;

pub struct Obligation {
    pub name: String,
    /// Rodin's `.bps` file records a proof of it that is not out of date.
    pub discharged: bool,
    file: Arc<ProofFile>,
    index: usize,
}

impl Obligation {
    /// The sequent and which of its hypotheses Rodin selects, or why it cannot be read.
    pub fn sequent(&self) -> Result<(Sequent, Vec<bool>), String> {
        self.file.sequent(self.index)
    }
}

/// The obligations in Rodin's order, and the printer that suits the input.
pub fn load_obligations(path: &Path, sources: &Sources, warn: Warn) -> Result<(Vec<Obligation>, EventB), Diagnostic> {
    let mut found = Found { obligations: Vec::new(), ascii: false, warn };
    match Selection::of(path, sources)? {
        Selection::One(files, path) if FileKind::of(&path) == Some(FileKind::Obligations) => {
            found.stored(&files, &[&path], None)?;
        }
        Selection::One(files, path) => found.generated(&files, &[&path], None)?,
        Selection::Projects(mut projects) => {
            projects.retain(|(_, files)| {
                !component_files(files).is_empty() || files.all(FileKind::Obligations).count() > 0
            });
            if projects.is_empty() {
                return Err(Diagnostic::new(format!("{} holds no Event-B component", path.display())));
            }
            for (name, files) in &projects {
                let prefix = if projects.len() > 1 { format!("{name}/") } else { String::new() };
                match component_files(files) {
                    paths if paths.is_empty() => {
                        found.stored(files, &Vec::from_iter(files.all(FileKind::Obligations)), Some(&prefix))?;
                    }
                    paths => found.generated(files, &paths, Some(&prefix))?,
                }
            }
        }
    }
    Ok((found.obligations, EventB::printer(found.ascii)))
}

struct Found<'a> {
    warn: Warn<'a>,
    obligations: Vec<Obligation>,
    ascii: bool,
}

impl Found<'_> {
    /// With a `project` prefix, names say which component they belong to.
    fn stored(&mut self, files: &Files, paths: &[&Path], project: Option<&str>) -> Result<(), Diagnostic> {
        let mut labels = Labels::default();
        // The labels are a courtesy here, so a neighbour that cannot be read is no error.
        for path in files.all(FileKind::Xml) {
            if let Some(root) = files.read(path).ok().and_then(|file| xml::parse(&file.text).ok()) {
                labels.add(&[stem(path)], &root);
            }
        }
        let labels = Arc::new(labels);
        for path in paths {
            let file = ProofFile::new(xml::root_of(&*files.read(path)?, &["poFile"])?, labels.clone());
            self.add(files, &stem(path), file, project, true);
        }
        Ok(())
    }

    fn generated(&mut self, files: &Files, paths: &[&Path], project: Option<&str>) -> Result<(), Diagnostic> {
        super::with_room(super::ANY_LENGTH, || {
            let mut checked = Checked::load(files, paths, self.warn)?;
            self.ascii = checked.is_ascii();
            let mut labels = Labels::default();
            checked.parsed.iter().for_each(|parsed| labels.add(&[parsed.name().to_owned()], &parsed.tree));
            let (labels, project) = (Arc::new(labels), project.or((checked.requested > 1).then_some("")));
            checked.project.components.truncate(checked.requested);
            for generated in rossi_build::pog::generate(&checked.project, &checked.model) {
                if let Some(component) = generated.filename.strip_suffix(".bpo") {
                    let root = xml::parse(&generated.contents).map_err(|(_, why)| Diagnostic::new(why))?;
                    self.add(files, component, ProofFile::new(root, labels.clone()), project, false);
                }
            }
            Ok(())
        })
    }

    /// Stamps tell whether a status is out of date, but only in a file that Rodin wrote.
    fn add(&mut self, files: &Files, component: &str, file: ProofFile, project: Option<&str>, stamped: bool) {
        let recorded = files.named(component, FileKind::Statuses).and_then(|path| files.read(path).ok());
        let recorded = recorded.and_then(|file| xml::parse(&file.text).ok()).unwrap_or_default();
        let statuses: FxHashMap<&str, &Element> =
            recorded.all("psStatus").map(|status| (status.name(), status)).collect();
        let (file, prefix) =
            (Arc::new(file), project.map(|project| format!("{project}{component}:")).unwrap_or_default());
        for (index, sequent) in file.root.children.iter().enumerate().filter(|(_, child)| child.tag == "poSequent") {
            let discharged = statuses.get(sequent.name()).is_some_and(|status| {
                status.get("confidence").and_then(|number| number.parse().ok()) > Some(REVIEWED)
                    && status.get("psBroken") != Some("true")
                    && (!stamped || status.get("poStamp") == sequent.get("poStamp"))
            });
            let name = format!("{prefix}{}", sequent.name());
            self.obligations.push(Obligation { name, discharged, file: file.clone(), index });
        }
    }
}
