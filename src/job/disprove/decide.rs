//! Decides one sequent: a quick proof if there is one, and then the prover in a race with the search for a
//! counterexample.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use super::finder::{Finder, Found};
use super::searches::Searches;
use crate::encode;
use crate::job::{Error, Session};
use crate::model::{Name, Scope, Sequent, Term, Value, Var};
use crate::prove::{Effort, prove};
use crate::support::{Budget, Stop, Task};

/// How long a finite search may take to tell whether the hypotheses of a finite proof contradict each other.
const CONTRADICTION_TIME: Duration = Duration::from_secs(1);

/// The prover's last attempts seldom succeed, so the search for a counterexample gets more of a shared core.
const THOROUGH_WEIGHT: f32 = 0.3;

/// Where to look for counterexamples.
#[derive(Clone, Debug)]
pub enum Search {
    /// At growing sizes of the deferred sets to which this scope gives no size.
    Growing(Scope),
    /// In just these scopes, in this order. There is at least one, and each gives a size to every deferred set.
    /// A result in scope will do, so the prover does not make its longest attempts.
    Within(Vec<Scope>),
    /// As `Within`, but integers and sets stay within the encoder's first limits. Wider ones could only give
    /// counterexamples, and without them the search ends by itself.
    Briefly(Vec<Scope>),
}

impl Search {
    pub(super) fn scopes(&self) -> &[Scope] {
        match self {
            Search::Growing(scope) => std::slice::from_ref(scope),
            Search::Within(scopes) | Search::Briefly(scopes) => scopes,
        }
    }
}

/// Which hypotheses contradict each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contradiction {
    /// The axioms alone, which makes the result vacuous.
    Axioms,
    Hypotheses,
}

/// Values for which the evaluator found every hypothesis true and the goal not.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub scope: Scope,
    /// One value per identifier of the sequent, in that order.
    pub values: Vec<(Var, Value)>,
    /// The values that break the goal's outermost quantifiers.
    pub witnesses: Vec<(Var, Value)>,
    /// The goal is ill-defined, not false.
    pub ill_defined: bool,
    /// The equations `f = %x.(... f ...)` that were taken to have a solution, with other identifiers' values filled in.
    pub recursions: Vec<Term>,
}

#[derive(Clone, Debug)]
pub enum Decision {
    /// At every size and for all integers. `needed` holds indices of hypotheses.
    Proved {
        engine: &'static str,
        needed: Vec<usize>,
        contradiction: Option<Contradiction>,
    },
    /// No counterexample has these sizes.
    HoldsInScope {
        sizes: BTreeMap<Name, Vec<u32>>,
        contradiction: Option<Contradiction>,
    },
    Refuted(Counterexample),
    Unknown(String),
}

/// Works until it knows, has nothing left to try, or `budget` ends. The only error is [`Error::Internal`].
pub fn decide(sequent: &Sequent, search: &Search, session: &Session, budget: &Budget) -> Result<Decision, Error> {
    let mut inquiry = Inquiry::new(sequent.clone(), search.clone());
    Ok(inquiry.pursue(session, budget)?.unwrap_or_else(|| inquiry.so_far(session, budget)))
}

/// The work on one sequent, which can be stopped and resumed.
pub(super) struct Inquiry {
    pub sequent: Sequent,
    pub search: Search,
    /// The attempts that the prover has left, last first.
    efforts: Vec<Effort>,
    searches: Searches,
}

impl Inquiry {
    pub fn new(sequent: Sequent, search: Search) -> Inquiry {
        let thorough = matches!(search, Search::Growing(_)).then_some(Effort::Thorough);
        let efforts = thorough.into_iter().chain([Effort::Normal, Effort::Glance]).collect();
        Inquiry { sequent, search, efforts, searches: Searches::default() }
    }

    /// Makes only the prover's first, quick attempt.
    pub fn glance(&mut self, budget: &Budget) -> Option<Decision> {
        let needed = attempt(&self.sequent, &self.search, &mut self.efforts, Effort::Glance, budget).ok()??;
        Some(self.proved(needed, budget))
    }

    /// `None` if the budget ended first.
    pub fn pursue(&mut self, session: &Session, budget: &Budget) -> Result<Option<Decision>, Error> {
        if let Some(decision) = self.glance(budget) {
            return Ok(Some(decision));
        }
        let race = budget.child();
        let (mut proof, mut search) = (Ok(None), Ok(None));
        let Inquiry { sequent, search: policy, efforts, searches } = self;
        let prover: Task = Box::new(|| {
            proof = attempt(sequent, policy, efforts, Effort::Thorough, &race);
            if let Ok(Some(_)) = proof {
                race.cancel();
            }
        });
        let finder: Task = Box::new(|| {
            search = searches.run(sequent, policy, session, &race);
            if matches!(search, Ok(Some(_)) | Err(Error::Internal(_))) {
                race.cancel();
            }
        });
        race.in_parallel([finder, prover]);
        Ok(match (proof, search) {
            (_, Err(Error::Internal(what))) => return Err(Error::Internal(what)),
            (_, Ok(Some(Decision::Proved { engine, needed, .. }))) => {
                let contradiction = self.finite_contradiction(&needed, false, session, budget);
                Some(Decision::Proved { engine, needed, contradiction })
            }
            (_, Ok(Some(decision))) => Some(decision),
            (Ok(Some(needed)), _) => Some(self.proved(needed, budget)),
            (Ok(None), Ok(None)) => Some(self.so_far(session, budget)),
            _ => None,
        })
    }

    /// The contradictions behind a proof by exhaustive search, if the search alone finds one within the budget.
    pub fn evidence(&mut self, session: &Session, budget: &Budget) -> Vec<&encode::Contradiction> {
        let found = self.searches.run(&self.sequent, &self.search, session, budget);
        if matches!(found, Ok(Some(Decision::Proved { .. }))) { self.searches.contradictions() } else { Vec::new() }
    }

    /// What can be said without a proof or a counterexample.
    pub fn so_far(&self, session: &Session, budget: &Budget) -> Decision {
        if let Some(sizes) = self.searches.covered() {
            let all = (0..self.sequent.hypotheses.len()).collect_vec();
            let contradiction = self.finite_contradiction(&all, true, session, budget);
            // Sizes that lariat chose say nothing of the larger or infinite sets that the hypotheses may ask for.
            let grows = matches!(self.search, Search::Growing(_))
                || self.sequent.carriers.iter().any(|set| set.may_be_infinite);
            return match sizes.iter().find(|(_, range)| range.len() > 1) {
                Some((name, range)) if grows && contradiction.is_some() => Decision::Unknown(format!(
                    "the hypotheses cannot hold while {name} has at most {} elements",
                    range[range.len() - 1]
                )),
                _ => Decision::HoldsInScope { sizes, contradiction },
            };
        }
        let why = budget.stopped().map(|stop| stop.to_string()).into_iter().chain(self.searches.obstacle());
        Decision::Unknown(["found neither a proof nor a counterexample".into()].into_iter().chain(why).join("; "))
    }

    fn proved(&self, needed: Vec<usize>, budget: &Budget) -> Decision {
        let contradiction = self.contradiction(&needed, |absurd| quick_proof(absurd, &self.search, budget).is_some());
        Decision::Proved { engine: "instantiation", needed, contradiction }
    }

    /// At every size, or with `in_scope` at those that the search covers.
    fn finite_contradiction(
        &self,
        among: &[usize],
        in_scope: bool,
        session: &Session,
        budget: &Budget,
    ) -> Option<Contradiction> {
        let budget = budget.limited(CONTRADICTION_TIME);
        self.contradiction(among, |absurd| {
            let Ok(mut finder) = Finder::new(absurd, &Term::bool(true), &self.search, &budget) else { return false };
            match finder.run(session, &budget) {
                Ok(Found::Impossible(..)) => true,
                Ok(Found::Counterexample(_)) => false,
                _ => in_scope && finder.covered().is_some(),
            }
        })
    }

    /// `holds` is asked about sequents with the goal `FALSE`.
    fn contradiction(&self, among: &[usize], holds: impl Fn(&Sequent) -> bool) -> Option<Contradiction> {
        let mut absurd = absurdity(&self.sequent, among.iter().copied());
        if among.is_empty() || !holds(&absurd) {
            return None;
        }
        absurd.hypotheses.retain(|hypothesis| hypothesis.axiom);
        let by_axioms = absurd.hypotheses.len() == among.len() || holds(&absurd);
        Some(if by_axioms { Contradiction::Axioms } else { Contradiction::Hypotheses })
    }
}

/// The claim that these hypotheses contradict each other.
pub(super) fn absurdity(sequent: &Sequent, hypotheses: impl Iterator<Item = usize>) -> Sequent {
    Sequent {
        carriers: sequent.carriers.clone(),
        identifiers: Vec::new(),
        hypotheses: hypotheses.map(|index| sequent.hypotheses[index].clone()).collect(),
        goal: Term::bool(false),
        definedness: sequent.definedness,
    }
}

/// The hypotheses that it needs.
pub(super) fn quick_proof(sequent: &Sequent, search: &Search, budget: &Budget) -> Option<Vec<usize>> {
    Some(prove(sequent, &search.scopes()[0], Effort::Glance, budget).ok()??.needed)
}

/// Makes the attempts that are left, up to `most`. An attempt that is stopped stays on the list.
fn attempt(
    sequent: &Sequent,
    search: &Search,
    efforts: &mut Vec<Effort>,
    most: Effort,
    budget: &Budget,
) -> Result<Option<Vec<usize>>, Stop> {
    while let Some(&effort) = efforts.last().filter(|&&effort| effort <= most) {
        let budget = budget.weighted(if effort == Effort::Thorough { THOROUGH_WEIGHT } else { 1.0 });
        if let Some(proof) = prove(sequent, &search.scopes()[0], effort, &budget)? {
            return Ok(Some(proof.needed));
        }
        efforts.pop();
    }
    Ok(None)
}
