//! Follows a trace, given in the words of its notation, through a model that may have changed since.

use std::ops::ControlFlow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::states::{describe_state, describe_step};
use super::{Binding, Culprit, Error, Model, Outcome, Session, StepLabel, Structure, Subject, Trace, Verdict};
use crate::eval::{Gap, Path, Step, Walker};
use crate::support::did_you_mean;
use crate::temporal::Atom;

/// How many states may match one position of a trace that leaves values out.
const MOST_CANDIDATES: usize = 1000;

/// Where and how the model parts from the trace.
pub struct Departure {
    /// The index of the first state that the model does not have.
    pub position: usize,
    pub what: String,
    /// Every alternative was looked at.
    pub certain: bool,
}

/// A way to get to a position: the index of a way to the one before, the step, and the state.
type Way = (usize, Step, Vec<u8>);

/// Publishes the result `replay`: whether the model has the run, and if not, where it departs.
pub fn replay(model: &dyn Model, trace: &Trace, session: &Session) -> Result<(), Error> {
    model.explore(session, &mut |subject, marks| {
        let (path, departure) = follow(subject, trace, session)?;
        let mut outcome = Outcome::new("replay", Verdict::Proved);
        if let Some(Departure { position, what, certain }) = departure {
            let place = if position == 0 { "at the start".to_owned() } else { format!("at step {position}") };
            let text = format!("the model departs from the trace {place}: {what}");
            outcome = if certain {
                Outcome { culprit: Some(Culprit { text, ..Culprit::default() }), verdict: Verdict::Refuted, ..outcome }
            } else {
                Outcome::unknown("replay", format!("{text}, as far as its choices could be listed"))
            };
            outcome.details.insert("departs_at".into(), position.into());
        }
        if let Some(last) = path.states.last() {
            let violated = violated(subject, marks, last, session);
            outcome
                .notes
                .extend((!violated.is_empty()).then(|| format!("The last state violates: {}.", violated.join(", "))));
            outcome.steps = Some(path.steps.len());
            let mut walker = subject.space().walker(&session.budget);
            walker.enter(last);
            outcome.trace = Some(Trace { dead_end: walker.is_dead_end() == Ok(true), ..subject.describe(&path) });
        }
        session.publish(outcome);
        Ok(())
    })
}

/// The names of the marks that hold in a state.
pub(super) fn violated(
    subject: &dyn Subject,
    marks: &[(String, Atom)],
    state: &[u8],
    session: &Session,
) -> Vec<String> {
    let mut walker = subject.space().walker(&session.budget);
    walker.enter(state);
    marks.iter().filter(|(_, atom)| walker.holds(*atom) == Ok(true)).map(|(name, _)| name.clone()).collect()
}

/// The longest run that agrees with the trace, and why it is not all of it.
pub(super) fn follow(
    subject: &dyn Subject,
    trace: &Trace,
    session: &Session,
) -> Result<(Path, Option<Departure>), Error> {
    let follower = Follower { subject, trace, session, rebuilt: subject.rebuild(trace, session) };
    let mut walker = subject.space().walker(&session.budget);
    let mut layers: Vec<Vec<Way>> = Vec::new();
    let mut departure = None;
    let mut exhaustive = true;
    for position in 0..trace.states.len() {
        session.budget.check()?;
        let mut search = Search { exhaustive, ..Search::default() };
        follower.advance(walker.as_mut(), position, layers.last().map_or(&[], Vec::as_slice), &mut search)?;
        exhaustive = search.exhaustive;
        if search.ways.is_empty() {
            departure = Some(Departure {
                position,
                what: search.explanation(&trace.states[position].step),
                certain: exhaustive,
            });
            break;
        }
        layers.push(search.ways);
    }
    let mut path = Path::default();
    let mut index = 0;
    for layer in layers.iter().rev() {
        let (earlier, step, state) = &layer[index];
        path.states.push(state.clone());
        path.steps.push(step.clone());
        index = *earlier;
    }
    path.steps.pop();
    path.states.reverse();
    path.steps.reverse();
    path.loop_start =
        trace.loop_start.filter(|&start| departure.is_none() && path.states.get(start) == path.states.last());
    Ok((path, departure))
}

/// What was seen while looking for one position's state.
#[derive(Default)]
struct Search {
    ways: Vec<Way>,
    exhaustive: bool,
    enabled: Vec<String>,
    /// The differences of the nearest miss.
    nearest: Option<Vec<String>>,
    /// Why the alternatives could not all be listed.
    gap: Option<String>,
}

impl Search {
    fn explanation(&self, step: &Option<StepLabel>) -> String {
        let name = step.as_ref().map_or("", |step| &step.name);
        match &self.nearest {
            Some(differences) if name.is_empty() => differences.join("; "),
            Some(differences) => format!("with {name}, {}", differences.join("; ")),
            None if let Some(gap) = self.gap.as_ref().filter(|_| self.enabled.is_empty()) => gap.clone(),
            None if step.is_none() => "it has no initial state".into(),
            None if self.enabled.is_empty() => "nothing is enabled".into(),
            None => {
                let hint = did_you_mean(name, self.enabled.iter().map(String::as_str));
                format!("{name} is not enabled, only {}{hint}", self.enabled.join(", "))
            }
        }
    }
}

struct Follower<'a> {
    subject: &'a dyn Subject,
    trace: &'a Trace,
    session: &'a Session,
    rebuilt: Path,
}

impl Follower<'_> {
    fn advance(
        &self,
        walker: &mut dyn Walker,
        position: usize,
        before: &[Way],
        search: &mut Search,
    ) -> Result<(), Error> {
        let rebuilt = self.rebuilt_way(walker, position, before);
        if let Ok(Some((source, step, state))) = &rebuilt {
            self.consider(position, before.get(*source).map(|way| &way.2[..]), (*source, step, state), search);
        }
        if !search.ways.is_empty() {
            return Ok(());
        }
        for source in 0..before.len().max(1) {
            let mut sink = |step: &Step, target: &[u8]| {
                self.consider(position, before.get(source).map(|way| &way.2[..]), (source, step, target), search);
                let enough = search.ways.len() >= MOST_CANDIDATES || self.session.budget.check().is_err();
                search.exhaustive &= !enough;
                if enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let listed = match before.get(source) {
                Some((_, _, state)) => {
                    walker.enter(state);
                    walker.successors(true, &mut sink)
                }
                None => walker.initial_states(&mut sink),
            };
            match listed {
                Err(Gap::Stopped(stop)) => return Err(stop.into()),
                Err(_) if rebuilt == Ok(None) && self.is_only_candidate(position) => {
                    let what = if position == 0 { "an initial state" } else { "a successor of the one before" };
                    search.gap = Some(format!("the recorded state is not {what}"));
                }
                Err(Gap::Undecided(why)) => (search.exhaustive, search.gap) = (false, Some(why)),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// The step and state that the trace's texts spell, if the model has them.
    fn rebuilt_way(&self, walker: &mut dyn Walker, position: usize, before: &[Way]) -> Result<Option<Way>, Gap> {
        let unreadable = || Gap::Undecided("the recorded state cannot be read".into());
        let state = self.rebuilt.states.get(position).ok_or_else(unreadable)?;
        let Some(earlier) = position.checked_sub(1) else {
            return Ok(walker.confirms_initial(state, &[])?.then(|| (0, Step::default(), state.clone())));
        };
        let step = self.rebuilt.steps.get(earlier).ok_or_else(unreadable)?;
        for (source, (_, _, from)) in before.iter().enumerate() {
            walker.enter(from);
            if walker.confirms(step, state)? {
                return Ok(Some((source, step.clone(), state.clone())));
            }
        }
        Ok(None)
    }

    /// Whether nothing but the rebuilt state can match: it has just the recorded values, and steps, having no names,
    /// hide no choices.
    fn is_only_candidate(&self, position: usize) -> bool {
        let (state, recorded) = (&self.rebuilt.states[position], &self.trace.states[position].values);
        let actual = describe_state(self.subject, state);
        self.trace.states.get(1).and_then(|second| second.step.as_ref()).is_some_and(|step| step.name.is_empty())
            && actual.len() == recorded.len()
            && self.differences(recorded.iter(), &actual, state).is_empty()
    }

    fn consider(
        &self,
        position: usize,
        from: Option<&[u8]>,
        (source, step, target): (usize, &Step, &[u8]),
        search: &mut Search,
    ) {
        let recorded = &self.trace.states[position];
        let mut differences = Vec::new();
        if let (Some(from), Some(wanted)) = (from, &recorded.step) {
            let label = describe_step(self.subject, from, step, target);
            if label.name != wanted.name {
                search.enabled.extend((!search.enabled.contains(&label.name)).then_some(label.name));
                return;
            }
            differences.extend(self.differences(wanted.arguments.iter(), &label.arguments, target));
            differences.extend(self.differences(wanted.outputs.iter(), &label.outputs, target));
        }
        let constants = self.trace.constants.iter().filter(|_| position == 0);
        differences.extend(self.differences(
            constants.chain(&recorded.values),
            &describe_state(self.subject, target),
            target,
        ));
        if differences.is_empty() {
            if search.ways.iter().all(|way| way.2 != target) {
                search.ways.push((source, step.clone(), target.to_vec()));
            }
        } else if search.nearest.as_ref().is_none_or(|nearest| differences.len() < nearest.len()) {
            search.nearest = Some(differences);
        }
    }

    fn differences<'b>(
        &self,
        recorded: impl Iterator<Item = &'b Binding>,
        actual: &[Binding],
        state: &[u8],
    ) -> Vec<String> {
        let by_name: FxHashMap<&str, &Binding> = actual.iter().map(|value| (value.name.as_str(), value)).collect();
        let differences = recorded.filter_map(|wanted| {
            let shown = || if wanted.text.is_empty() { wanted.itf().to_string() } else { wanted.text.clone() };
            match by_name.get(wanted.name.as_str()) {
                None => Some(format!("the model has no {}", wanted.name)),
                Some(found) if self.same(wanted, found, state) => None,
                Some(found) => Some(format!("{} is {}, not {}", wanted.name, found.text, shown())),
            }
        });
        differences.collect()
    }

    /// Other tools order and bracket the same value differently.
    fn same(&self, recorded: &Binding, actual: &Binding, state: &[u8]) -> bool {
        if let Structure::Itf(itf) = &recorded.structure {
            return canonical(itf) == canonical(&actual.itf());
        }
        recorded.text == actual.text
            || self.subject.evaluate(&recorded.text, Some(state), self.session).is_ok_and(|text| text == actual.text)
    }
}

/// An ITF value with its sets and maps sorted, and every integer in one form.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Number(number) => serde_json::json!({ "#bigint": number.to_string() }),
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| match (name.as_str(), canonical(value)) {
                ("#set" | "#map", Value::Array(items)) => {
                    (name.clone(), items.into_iter().sorted_by_cached_key(Value::to_string).collect())
                }
                (_, value) => (name.clone(), value),
            };
            Value::Object(fields.iter().sorted_by_key(|(name, _)| *name).map(field).collect())
        }
        other => other.clone(),
    }
}
