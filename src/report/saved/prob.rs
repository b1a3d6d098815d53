//! ProB's `.prob2trace`, format version 6.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{SavedTrace, Setting, Texts, bindings, names, texts};
use crate::job::{StepLabel, Trace, TraceState};
use crate::report::json_lines;

const SETUP: &str = "$setup_constants";
const INITIALISE: &str = "$initialise_machine";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct File {
    /// The format has no place for keys of our own, so the [`Setting`] travels here, as JSON text.
    #[serde(default)]
    description: Option<String>,
    transition_list: Vec<Transition>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transition {
    name: String,
    #[serde(default)]
    params: Option<Texts>,
    #[serde(default)]
    results: Option<Texts>,
    #[serde(default)]
    dest_state: Option<Texts>,
    #[serde(default)]
    dest_state_not_changed: Option<Vec<String>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Metadata {
    file_type: Option<String>,
    format_version: u32,
    saved_at: serde_json::Value,
    creator: Option<String>,
    model_name: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    lariat: Setting,
}

fn transition(step: &StepLabel, changed: Texts, unchanged: Vec<String>) -> Transition {
    Transition {
        name: step.name.clone(),
        params: Some(texts(&step.arguments)),
        results: Some(texts(&step.outputs)),
        dest_state: Some(changed),
        dest_state_not_changed: Some(unchanged),
    }
}

pub fn prob2trace(SavedTrace { model, setting, trace }: &SavedTrace) -> String {
    let named = |name: &str| StepLabel { name: name.into(), ..StepLabel::default() };
    let setup = (!trace.constants.is_empty()).then(|| transition(&named(SETUP), texts(&trace.constants), Vec::new()));
    let steps = trace.states.iter().enumerate().map(|(position, state)| {
        let changed = texts(trace.changes(position));
        let unchanged = names(&state.values).into_iter().filter(|name| !changed.contains_key(name)).collect();
        transition(state.step.as_ref().unwrap_or(&named(INITIALISE)), changed, unchanged)
    });
    json_lines(&File {
        description: serde_json::to_string(&Description { lariat: setting.clone() }).ok(),
        transition_list: setup.into_iter().chain(steps).collect(),
        metadata: Metadata {
            file_type: Some("Trace".into()),
            format_version: 6,
            saved_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string().into(),
            creator: Some("lariat".into()),
            model_name: std::path::Path::new(model).file_stem().map(|stem| stem.to_string_lossy().into()),
        },
    })
}

impl From<File> for SavedTrace {
    fn from(File { description, transition_list, metadata }: File) -> SavedTrace {
        let description = description.and_then(|text| serde_json::from_str::<Description>(&text).ok());
        let setting = description.map(|description| description.lariat).unwrap_or_default();
        let mut trace = Trace { loop_start: setting.loop_start, ..Trace::default() };
        for Transition { name, params, results, dest_state, dest_state_not_changed } in transition_list {
            let mut values = bindings(dest_state.unwrap_or_default());
            if name == SETUP {
                trace.constants = values;
                continue;
            }
            if name == INITIALISE {
                trace.states.push(TraceState { step: None, values });
                continue;
            }
            if trace.states.is_empty() {
                trace.states.push(TraceState::default());
            }
            let unchanged = dest_state_not_changed.unwrap_or_default();
            let before = trace.states.last().into_iter().flat_map(|state| &state.values);
            values.extend(before.filter(|value| unchanged.contains(&value.name)).cloned());
            let (arguments, outputs) = (bindings(params.unwrap_or_default()), bindings(results.unwrap_or_default()));
            trace.states.push(TraceState { step: Some(StepLabel { name, arguments, outputs, hidden: false }), values });
        }
        SavedTrace { model: metadata.model_name.unwrap_or_default(), setting, trace }
    }
}
