//! Induction over the operations, on the machine's own formulas.
//!
//! It needs no bound on integers or on the number of states, and often none on set sizes, so it decides what a search
//! cannot. The invariant is shown first, and the other properties follow from it without a step.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::obligations::{Actor, Obligation, Obligations};
use super::properties::Properties;
use super::setup::Setup;
use super::start::is_inhabited;
use super::subject::MachineSubject;
use crate::engine::{EngineChoice, Finding, Proof};
use crate::eval::{Path, Space};
use crate::job::disprove::{self, Decision, Search};
use crate::job::{Board, Outcome, Request, Subject, Trace};
use crate::model::{Loops, Observation, Operation, Scope, Statement, Term};
use crate::prove::{Effort, prove};
use crate::support::{Budget, Task};

pub const ENGINE: &str = "induction";
/// Most small machines are decided before this.
const DELAY: Duration = Duration::from_millis(8);
/// Each property first gets this long, so that a hard one does not keep the easy ones waiting.
const FIRST_TURN: Duration = Duration::from_millis(400);
const WEIGHT: f32 = 0.7;

pub fn is_allowed(request: &Request) -> bool {
    matches!(request.engine, EngineChoice::Auto | EngineChoice::Sat | EngineChoice::Kind)
        && request.certificate.is_none()
}

/// Makes a result say that it rests on induction.
pub fn credit(outcome: &mut Outcome) {
    (outcome.engine, outcome.k, outcome.threshold, outcome.states) = (ENGINE.to_owned(), Some(1), None, None);
}

/// An obligation, and how far it has got. Searches at different sizes share this.
struct Item {
    obligation: Obligation,
    glanced: AtomicBool,
    /// It holds at every size.
    proved: AtomicBool,
    /// It fails at some size.
    refuted: AtomicBool,
    parts: OnceLock<Vec<Item>>,
}

fn items(obligations: impl IntoIterator<Item = Obligation>) -> Vec<Item> {
    let open = obligations.into_iter().filter(|obligation| obligation.goal.as_bool() != Some(true));
    let flag = AtomicBool::default;
    open.map(|obligation| Item { obligation, glanced: flag(), proved: flag(), refuted: flag(), parts: OnceLock::new() })
        .collect()
}

impl Item {
    fn is_proved(&self) -> bool {
        self.proved.load(Ordering::Relaxed)
    }
}

pub struct Induction<'a> {
    setup: &'a Setup<'a>,
    properties: &'a Properties,
    obligations: Obligations<'a>,
    /// What each actor must do to keep the invariant. Large machines are often decided before all of it is built.
    invariant: Vec<(Actor, OnceLock<Vec<Item>>)>,
    /// For each property, what it needs beside the invariant; `None` if induction has no way to it.
    needs: Vec<OnceLock<Option<Vec<Item>>>>,
    /// For each property, what it needs if the invariant cannot be assumed.
    needs_alone: Vec<OnceLock<Vec<Item>>>,
    general: Vec<AtomicBool>,
}

impl<'a> Induction<'a> {
    pub fn new(setup: &'a Setup<'a>, properties: &'a Properties) -> Self {
        let (needs, needs_alone, general) = properties.list.iter().map(|_| Default::default()).collect();
        let obligations = Obligations::new(&setup.machine);
        let invariant = obligations.actors().map(|actor| (actor, OnceLock::new())).collect();
        Induction { setup, properties, obligations, invariant, needs, needs_alone, general }
    }

    /// Whether the property has been shown for all sizes and all integers.
    pub fn holds_generally(&self, property: usize) -> bool {
        self.general[property].load(Ordering::Relaxed) && self.is_within_reach(property)
    }

    /// That a loop has an outcome is seldom decided, and the attempt has no end that is worth waiting for.
    fn is_within_reach(&self, property: usize) -> bool {
        let has_loop =
            |operation: &Operation| operation.body.descendants().any(|it| matches!(it, Statement::While { .. }));
        self.properties.forbidden(property) != Some(&Observation::Deadlock)
            || !self.setup.machine.operations.iter().any(has_loop)
            || self.needs(property).is_some_and(<[Item]>::is_empty)
    }

    /// Tries to show that; `scope` is where a counterexample to the induction may end the attempt early.
    pub fn prove_generally(&self, property: usize, scope: &Scope, budget: &Budget) -> bool {
        self.is_within_reach(property)
            && self.prove(property, scope, true, &mut None, budget)
            && self.holds_generally(property)
    }

    fn invariant(&self) -> impl Iterator<Item = &[Item]> {
        let all = &self.obligations;
        self.invariant.iter().map(move |(actor, built)| {
            let steps = || all.transitions(*actor, Loops::Summarised);
            &built.get_or_init(|| items(steps().iter().map(|step| all.preservation(*actor, step))))[..]
        })
    }

    fn needs(&self, property: usize) -> Option<&[Item]> {
        let (all, machine) = (&self.obligations, &self.setup.machine);
        let needs = self.needs[property].get_or_init(|| match self.properties.forbidden(property)? {
            Observation::InvariantViolated => Some(Vec::new()),
            Observation::AssertionViolated => {
                Some(items(machine.assertions.iter().map(|clause| Obligation::of_state(clause.predicate.clone()))))
            }
            Observation::IllDefined => {
                let used = machine.terms(&[]).skip(machine.properties.len()).flat_map(Term::free_vars).collect();
                let hidden = Obligation::of_state(all.nothing_hidden(used, &[]));
                Some(items(
                    all.actors().flat_map(|actor| all.duties(actor)).chain(all.defined_assertions()).chain([hidden]),
                ))
            }
            // A narrowed choice can leave a state stuck that has successors in truth.
            Observation::Deadlock if self.setup.narrowed.as_ref().is_some_and(|narrowed| narrowed.in_operations) => {
                None
            }
            Observation::Deadlock => Some(items([all.progress()])),
            Observation::Holds(goal) => Some(items([Obligation::of_state(goal.negated())])),
            _ => None,
        });
        needs.as_deref()
    }

    /// Whether the property holds in `scope`, or with `generally`, in all. `inductive` remembers that of the invariant.
    fn prove(
        &self,
        property: usize,
        scope: &Scope,
        generally: bool,
        inductive: &mut Option<bool>,
        budget: &Budget,
    ) -> bool {
        let Some(needs) = self.needs(property) else { return false };
        let all_hold = |items: &[Item]| self.all_hold(items, scope, generally, budget);
        let forbidden = self.properties.forbidden(property);
        // What holds in every state at all needs no invariant, and is worth a look if the invariant fails.
        let alone = (forbidden != Some(&Observation::InvariantViolated)).then(|| {
            self.needs_alone[property].get_or_init(|| {
                let own = needs.iter().map(|item| Obligation { assumes_invariant: false, ..item.obligation.clone() });
                items(own.chain(
                    self.obligations.defined_invariant().filter(|_| forbidden == Some(&Observation::IllDefined)),
                ))
            })
        });
        let is_inductive = || self.invariant().all(|items| budget.check().is_ok() && all_hold(items));
        let is_general = match alone {
            Some(alone) if alone.is_empty() => true,
            _ if *inductive.get_or_insert_with(is_inductive) && all_hold(needs) => {
                self.invariant().flatten().chain(needs).all(Item::is_proved)
            }
            Some(alone) if (generally || *inductive == Some(false)) && all_hold(alone) => {
                alone.iter().all(Item::is_proved)
            }
            _ => return false,
        };
        if is_general {
            self.general[property].store(true, Ordering::Relaxed);
        }
        true
    }

    fn all_hold(&self, items: &[Item], scope: &Scope, generally: bool, budget: &Budget) -> bool {
        let hopeless = generally && items.iter().any(|item| item.refuted.load(Ordering::Relaxed));
        !hopeless && items.iter().all(|item| self.holds(item, scope, generally, budget))
    }

    fn holds(&self, item: &Item, scope: &Scope, generally: bool, budget: &Budget) -> bool {
        if item.is_proved() || budget.check().is_err() {
            return item.is_proved();
        }
        let sequent = self.obligations.connected(&item.obligation);
        if !item.glanced.load(Ordering::Relaxed) {
            let Ok(proof) = prove(&sequent, scope, Effort::Glance, budget) else { return false };
            item.glanced.store(true, Ordering::Relaxed);
            if proof.is_some() {
                item.proved.store(true, Ordering::Relaxed);
                return true;
            }
        }
        let (holds, proved) = if self.obligations.is_worth_splitting(&item.obligation) {
            let parts = item.parts.get_or_init(|| items(item.obligation.split()));
            (self.all_hold(parts, scope, generally, budget), parts.iter().all(Item::is_proved))
        } else {
            match disprove::decide(&sequent, &Search::Briefly(vec![scope.clone()]), self.setup.session, budget) {
                Ok(Decision::Proved { .. }) => (true, true),
                Ok(Decision::HoldsInScope { .. }) => (!generally, false),
                Ok(Decision::Refuted(_)) => {
                    item.refuted.store(true, Ordering::Relaxed);
                    (false, false)
                }
                Ok(Decision::Unknown(_)) | Err(_) => (false, false),
            }
        };
        item.proved.fetch_or(proved, Ordering::Relaxed);
        holds
    }
}

/// A subject whose symbolic engines have induction beside them.
pub struct Inductive<'a> {
    pub subject: &'a MachineSubject<'a>,
    pub induction: &'a Induction<'a>,
    pub scope: &'a Scope,
    /// The property behind each question.
    pub asked: &'a [usize],
}

impl Inductive<'_> {
    fn contribute(&self, board: &Board, turn: Duration) {
        let mut inductive = None;
        for (question, &property) in self.asked.iter().enumerate() {
            // The invariant may be needed for a later question, even if its own is settled meanwhile.
            let budget = board.budget().weighted(WEIGHT).limited(turn);
            if !board.budget_of(question).is_over()
                && self.induction.prove(property, self.scope, false, &mut inductive, &budget)
            {
                board.post(question, Finding::Proved(Proof { engine: ENGINE, k: Some(1), ..Proof::default() }));
            }
        }
    }

    /// Finds out whether there is an initial state, which the engines cannot where the constants are unbounded.
    fn look_for_start(&self, board: &Board, turn: Duration) {
        let (space, budget) = (self.subject.machine_space(), board.budget().weighted(WEIGHT).limited(turn));
        let (obligations, search) = (Obligations::new(space.machine()), Search::Within(vec![self.scope.clone()]));
        if let Some(inhabited) = is_inhabited(&obligations, &search, self.induction.setup.session, &budget) {
            board.post_inhabited(inhabited);
        }
    }
}

impl Subject for Inductive<'_> {
    fn space(&self) -> &dyn Space {
        self.subject.space()
    }

    fn solve(&self, board: &Board) {
        if !is_allowed(&board.session.request) {
            return self.subject.solve(board);
        }
        let induction = || {
            if board.budget().sleep(DELAY).is_err() {
                return;
            }
            for turn in [FIRST_TURN, Duration::MAX] {
                self.contribute(board, turn);
                if !board.knows_inhabited() && !board.budget().is_over() {
                    self.look_for_start(board, turn);
                }
            }
        };
        board.budget().in_parallel([Box::new(|| self.subject.solve(board)) as Task, Box::new(induction)]);
    }

    fn describe(&self, path: &Path) -> Trace {
        self.subject.describe(path)
    }
}
