//! Collects what racing engines find, checks it, and decides when a question is settled.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use parking_lot::Mutex;

use super::{Answer, Conclusion, Error, Question, Session, Subject};
use crate::engine::explicit::{self, CtlAnswer};
use crate::engine::{Finding, Proof};
use crate::eval::{Gap, Path, Replayed, replay};
use crate::support::{Budget, Stop};
use crate::temporal::{Ending, Nnf};

/// The least time spent on shortening a counterexample that is not known to be shortest.
const SHORTENING: Duration = Duration::from_secs(2);

/// A question has several SAT engines, and explicit search one thread per core. This evens their shares out.
const SYMBOLIC_WEIGHT: f32 = 0.35;

pub(super) struct Slot<'a> {
    name: &'a str,
    pub question: &'a Question,
    /// The question as one about paths, if it can be put so, and what its counterexamples satisfy.
    pub linear: Option<(Question, Nnf)>,
    /// `linear` is the negation of a CTL formula, so its counterexamples are witnesses.
    pub inverted: bool,
    pub budget: Budget,
    /// For the work on `linear`.
    pub linear_budget: Budget,
    /// For the SAT engines' part in that.
    symbolic_budget: Budget,
    state: Mutex<Knowledge>,
}

#[derive(Default)]
struct Knowledge {
    at_least: usize,
    best: Option<(&'static str, Path, Ending)>,
    proof: Option<Proof>,
    ctl: Option<CtlAnswer>,
    reasons: Vec<(&'static str, String)>,
    shorten_until: Option<Instant>,
    /// What the last answer that was passed on rested on. Describing a large trace again would take long.
    told: Option<Grounds>,
}

#[derive(Clone, Copy, PartialEq)]
struct Grounds {
    steps: Option<usize>,
    at_least: usize,
    proved: bool,
    labelled: bool,
    inhabited: Option<bool>,
}

/// Where engines post what they find.
pub struct Board<'a> {
    pub session: &'a Session,
    subject: &'a dyn Subject,
    pub(super) slots: Vec<Slot<'a>>,
    /// How many of the first slots need no more work. They are not looked at again, since there can be thousands.
    done: AtomicUsize,
    outer: &'a Budget,
    budget: Budget,
    started: Instant,
    inhabited: OnceLock<bool>,
    single_start: OnceLock<bool>,
    fault: OnceLock<String>,
    on_answer: &'a (dyn Fn(usize, &Answer) + Sync),
}

impl<'a> Board<'a> {
    pub(super) fn new(
        subject: &'a dyn Subject,
        questions: &'a [(String, Question)],
        session: &'a Session,
        outer: &'a Budget,
        on_answer: &'a (dyn Fn(usize, &Answer) + Sync),
    ) -> Self {
        let budget = outer.child();
        // The questions run side by side, so each gets its own time only after the others have had theirs.
        let rounds = questions.len().div_ceil(budget.threads()) as u32;
        let each = session.request.timeout_each.map_or(Duration::MAX, |each| each.saturating_mul(rounds));
        let slots = questions.iter().map(|(name, question)| {
            let (linear, inverted) = match question {
                Question::Ctl(formula) => match formula.as_ltl(true) {
                    Some(ltl) => (Some(Question::Ltl(ltl)), false),
                    None => (formula.as_ltl(false).map(Question::Ltl), true),
                },
                linear => (Some(linear.clone()), false),
            };
            let linear = linear.and_then(|question| question.violation().map(|violation| (question, violation)));
            let budget = budget.limited(each);
            let linear_budget = budget.child();
            let symbolic_budget = linear_budget.weighted(SYMBOLIC_WEIGHT / rounds as f32);
            Slot { name, question, linear, inverted, budget, linear_budget, symbolic_budget, state: Mutex::default() }
        });
        Board {
            session,
            subject,
            slots: slots.collect(),
            done: AtomicUsize::new(0),
            outer,
            budget,
            started: Instant::now(),
            inhabited: OnceLock::new(),
            single_start: OnceLock::new(),
            fault: OnceLock::new(),
            on_answer,
        }
    }

    /// The `Never` and `Ltl` questions, with their indices.
    pub fn symbolic_questions(&self) -> Vec<(usize, &Question)> {
        self.slots.iter().enumerate().filter_map(|(index, slot)| Some((index, &slot.linear.as_ref()?.0))).collect()
    }

    /// Ends when every question is settled.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Ends when this question is settled.
    pub fn budget_of(&self, question: usize) -> &Budget {
        &self.slots[question].symbolic_budget
    }

    /// The name of the property behind a question.
    pub fn name(&self, question: usize) -> &str {
        self.slots[question].name
    }

    /// Whether the path is a counterexample to the question, for encodings that only approximate the model.
    pub fn replays(&self, question: usize, path: &Path) -> Result<bool, Gap> {
        Ok(matches!(self.replay(question, path)?, Replayed::Confirmed(_)))
    }

    fn replay(&self, question: usize, path: &Path) -> Result<Replayed, Gap> {
        let slot = &self.slots[question];
        let violation = slot.linear.as_ref().map(|(_, violation)| violation);
        replay(self.subject.space().walker(&slot.budget).as_mut(), path, violation)
    }

    /// A counterexample is replayed first; one that the evaluator contradicts is an internal error.
    pub fn post(&self, question: usize, finding: Finding<Path>) {
        let slot = &self.slots[question];
        match finding {
            Finding::Counterexample { engine, path } => return self.post_path(question, engine, path),
            Finding::Fault(fault) => return self.fail(question, &fault),
            Finding::GaveUp { engine, reason } => return slot.state.lock().reasons.push((engine, reason)),
            Finding::Proved(proof) => drop(slot.state.lock().proof.get_or_insert(proof)),
            Finding::AtLeast { engine, steps } => {
                let mut known = slot.state.lock();
                if steps <= known.at_least {
                    return;
                }
                known.at_least = steps;
                self.session.progress(slot.name, engine, steps);
                if known.best.as_ref().is_none_or(|(_, path, _)| steps < path.steps.len()) {
                    return;
                }
            }
        }
        self.update(question);
    }

    fn post_path(&self, question: usize, engine: &'static str, path: Path) {
        let slot = &self.slots[question];
        let improves =
            |known: &Knowledge| known.best.as_ref().is_none_or(|(_, best, _)| path.steps.len() < best.steps.len());
        if !improves(&slot.state.lock()) {
            return;
        }
        match self.replay(question, &path) {
            Ok(Replayed::Confirmed(ending)) => {
                let shows_nothing = slot.inverted && !self.has_single_start();
                let mut known = slot.state.lock();
                if shows_nothing {
                    known.reasons.push((engine, "one path cannot speak for several initial states".into()));
                    slot.linear_budget.cancel();
                } else if improves(&known) {
                    let left = self.budget.remaining().map_or(Duration::MAX, |left| left / 2);
                    known
                        .shorten_until
                        .get_or_insert(Instant::now() + self.started.elapsed().max(SHORTENING).min(left));
                    known.best = Some((engine, path, ending));
                }
                drop(known);
                self.post_inhabited(true);
                self.update(question);
            }
            Ok(Replayed::Contradicted(why)) => {
                self.fail(
                    question,
                    &format!("{engine} found a counterexample of {} steps, but {why}", path.steps.len()),
                );
            }
            Err(Gap::Undecided(why)) => {
                let reason = format!("a candidate of {} steps could not be confirmed: {why}", path.steps.len());
                self.post(question, Finding::GaveUp { engine, reason });
            }
            Err(Gap::Stopped(_)) => {}
        }
    }

    pub(super) fn post_ctl(&self, question: usize, answer: CtlAnswer) {
        let walker = || self.subject.space().walker(&self.slots[question].budget);
        if let Some(Ok(Replayed::Contradicted(why))) =
            answer.path.as_ref().map(|path| replay(walker().as_mut(), path, None))
        {
            return self.fail(question, &format!("CTL labelling found a path, but {why}"));
        }
        let inhabited = answer.states > 0;
        self.slots[question].state.lock().ctl = Some(answer);
        self.post_inhabited(inhabited);
        self.update(question);
    }

    /// Tells that the subject has an initial state, or that it has none.
    pub fn post_inhabited(&self, inhabited: bool) {
        if self.inhabited.set(inhabited).is_ok() {
            (0..self.slots.len()).for_each(|question| self.update(question));
        } else if self.inhabited.get() != Some(&inhabited) {
            self.fail(0, "the engines disagree on whether there is an initial state");
        }
    }

    pub(super) fn knows_inhabited(&self) -> bool {
        self.inhabited.get().is_some()
    }

    pub(super) fn has_single_start(&self) -> bool {
        *self.single_start.get_or_init(|| {
            let mut first: Option<Vec<u8>> = None;
            let mut single = true;
            let listed = self.subject.space().walker(&self.budget).initial_states(&mut |_, state| {
                single &= first.get_or_insert_with(|| state.to_vec()) == state;
                if single { std::ops::ControlFlow::Continue(()) } else { std::ops::ControlFlow::Break(()) }
            });
            single && listed.is_ok()
        })
    }

    fn fail(&self, question: usize, fault: &str) {
        self.fault.get_or_init(|| format!("{}: {fault}", self.name(question)));
        self.budget.cancel();
    }

    /// Passes on the question's answer, if it has one, and stops the work that can add nothing.
    fn update(&self, question: usize) {
        let slot = &self.slots[question];
        let mut known = slot.state.lock();
        if let Some((engine, path, _)) = &known.best {
            let steps = path.steps.len();
            if let Some(proof) = &known.proof {
                return self.fail(question, &format!("{} proved what {engine} refuted in {steps} steps", proof.engine));
            } else if steps < known.at_least {
                return self
                    .fail(question, &format!("{engine} found {steps} steps, below the bound {}", known.at_least));
            }
        }
        let answer = self.answer(slot, &known);
        let settled = match answer.conclusion {
            Conclusion::Open { .. } => false,
            _ => {
                let (steps, at_least) = (known.best.as_ref().map(|(_, path, _)| path.steps.len()), known.at_least);
                let (proved, labelled) = (known.proof.is_some(), known.ctl.is_some());
                let grounds = Grounds { steps, at_least, proved, labelled, inhabited: self.inhabited.get().copied() };
                if known.told.replace(grounds) != Some(grounds) {
                    (self.on_answer)(question, &answer);
                }
                steps.is_none_or(|steps| steps == at_least)
            }
        };
        if known.proof.is_some() {
            slot.linear_budget.cancel();
        }
        if settled {
            slot.budget.cancel();
        }
        drop(known);
        self.end_if_done();
    }

    /// Ends the shortening that has had its time, and the whole race once nothing is left to do.
    pub(super) fn tick(&self) {
        let now = Instant::now();
        for slot in self.slots.iter().filter(|_| !self.session.request.shortest) {
            if slot.state.try_lock().is_some_and(|known| known.shorten_until.is_some_and(|until| now > until)) {
                slot.budget.cancel();
            }
        }
        self.end_if_done();
    }

    fn end_if_done(&self) {
        let timed_out = |slot: &Slot| slot.budget.stopped() == Some(Stop::Timeout);
        let is_done = |slot: &&Slot| timed_out(slot) || slot.budget.is_over() && self.knows_inhabited();
        let before = self.done.load(Ordering::Relaxed);
        let done = before + self.slots[before..].iter().take_while(is_done).count();
        self.done.fetch_max(done, Ordering::Relaxed);
        if done == self.slots.len() {
            self.budget.cancel();
        }
    }

    fn answer(&self, slot: &Slot, known: &Knowledge) -> Answer {
        let inhabited = self.inhabited.get().copied();
        let by = |engine| Proof { engine, ..Proof::default() };
        let conclusion = match (&known.ctl, &known.best, &known.proof) {
            (_, _, proof) if inhabited == Some(false) => {
                Conclusion::Holds { proof: proof.clone().unwrap_or(by("")), witness: None }
            }
            (Some(CtlAnswer { holds: true, path, states, .. }), ..) => Conclusion::Holds {
                proof: Proof { states: Some(*states), ..by(explicit::ENGINE) },
                witness: path.clone(),
            },
            (Some(CtlAnswer { path, shortest, .. }), ..) => {
                Conclusion::Fails { engine: explicit::ENGINE, path: path.clone(), shortest: *shortest }
            }
            (_, Some((engine, path, _)), _) if slot.inverted => {
                Conclusion::Holds { proof: by(engine), witness: Some(path.clone()) }
            }
            (_, Some((engine, path, _)), _) => {
                Conclusion::Fails { engine, path: Some(path.clone()), shortest: path.steps.len() == known.at_least }
            }
            // A proof waits for word of an initial state, without which it would be vacuous.
            (_, _, Some(proof)) if inhabited.is_some() => match slot.inverted {
                false => Conclusion::Holds { proof: proof.clone(), witness: None },
                true => Conclusion::Fails { engine: proof.engine, path: None, shortest: false },
            },
            _ => Conclusion::Open { reason: String::new() },
        };
        let mut answer = Answer::from(conclusion);
        answer.at_least = known.at_least;
        answer.vacuous = inhabited == Some(false);
        answer.dead_end = known.best.as_ref().is_some_and(|(_, _, ending)| *ending == Ending::DeadEnd);
        answer
    }

    /// The answers, once the engines have ended.
    pub(super) fn finish(self) -> Result<Vec<Answer>, Error> {
        if let Some(fault) = self.fault.get() {
            return Err(Error::Internal(fault.clone()));
        }
        let answers = self.slots.iter().enumerate().map(|(index, slot)| {
            let known = slot.state.lock();
            let mut answer = self.answer(slot, &known);
            if let Conclusion::Open { reason } = &mut answer.conclusion {
                let late = slot.budget.remaining().is_some_and(|left| left.is_zero());
                let stop = self.outer.stopped().or(late.then_some(Stop::Timeout)).map(|stop| stop.to_string());
                let sought = if slot.inverted { "witness" } else { "counterexample" };
                let depth = known.at_least.checked_sub(1).map(|depth| format!("no {sought} up to depth {depth}"));
                let reasons =
                    known.reasons.iter().sorted().dedup().map(|(engine, reason)| format!("{engine}: {reason}"));
                *reason = stop.iter().cloned().chain(depth).chain(reasons).join("; ");
                match (known.proof.clone().filter(|_| !slot.inverted), stop) {
                    (Some(_), Some(stop)) => *reason = format!("no run violates it, but {stop} before any was found"),
                    (Some(proof), None) => {
                        answer.conclusion = Conclusion::Holds { proof, witness: None };
                        answer
                            .notes
                            .push("No initial state was found, so this may hold only because there is none.".into());
                    }
                    (None, _) => {}
                }
                (self.on_answer)(index, &answer);
            }
            answer
        });
        Ok(answers.collect())
    }
}
