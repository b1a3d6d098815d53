//! The searches for a counterexample to one sequent: for a false goal, for an ill-defined one, and under each guess.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools;

use super::confirm::{Judge, Judgement};
use super::finder::{Finder, Found};
use super::guesses::guesses;
use super::{Counterexample, Decision, Search};
use crate::encode;
use crate::job::{Error, Session};
use crate::model::{Condition, Definedness, Name, Sequent};
use crate::prove::{Effort, prove};
use crate::support::{Budget, Stop};

/// The searches take turns, for ever longer, so that none hides what another would find at once.
const FIRST_TURN: Duration = Duration::from_millis(100);
const TURN_GROWTH: u32 = 3;
/// Guesses are made for identifiers that seem to be infinite, so beside them the other searches get shorter turns.
const UNPROMISING: u32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    FalseGoal,
    IllDefinedGoal,
    /// A false goal under a guess. To find none shows nothing.
    Guess,
}

struct Hunt {
    finder: Finder,
    aim: Aim,
    /// Set once the finder has finished without a counterexample.
    ending: Option<Found>,
}

/// Empty until it first runs.
#[derive(Default)]
pub struct Searches {
    hunts: Vec<Hunt>,
    /// The hypotheses from which the prover has shown that the goal is defined.
    for_definedness: Vec<usize>,
}

impl Searches {
    fn new(sequent: &Sequent, search: &Search, budget: &Budget) -> Result<Searches, Stop> {
        let hunt = |claim: &Sequent, aim| {
            let mut finder = Finder::new(claim, &claim.goal.negated(), search, budget)?;
            finder.widens &= aim != Aim::Guess;
            Ok(Hunt { finder, aim, ending: None })
        };
        let mut searches = Searches { hunts: vec![hunt(sequent, Aim::FalseGoal)?], for_definedness: Vec::new() };
        let defined = sequent.goal.definedness(Condition::Sufficient);
        if sequent.definedness == Definedness::Required && defined.as_bool() != Some(true) {
            let claim = Sequent { goal: defined, ..sequent.clone() };
            match prove(&claim, &search.scopes()[0], Effort::Glance, budget)? {
                Some(proof) => searches.for_definedness = proof.needed,
                None => searches.hunts.push(hunt(&claim, Aim::IllDefinedGoal)?),
            }
        }
        for guess in guesses(sequent) {
            searches.hunts.push(hunt(&guess, Aim::Guess)?);
        }
        budget.check().map(|()| searches)
    }

    /// A refutation, a proof by exhaustive search, or `None` if nothing is left to try.
    pub fn run(
        &mut self,
        sequent: &Sequent,
        search: &Search,
        session: &Session,
        budget: &Budget,
    ) -> Result<Option<Decision>, Error> {
        if self.hunts.is_empty() {
            *self = Searches::new(sequent, search, budget)?;
        }
        let mut turn = FIRST_TURN;
        loop {
            let (proof, running) = (self.proof(), self.hunts.iter().filter(|hunt| hunt.ending.is_none()).count());
            if proof.is_some() || running == 0 {
                return Ok(proof);
            }
            let is_guessing = self.hunts.iter().any(|hunt| hunt.aim == Aim::Guess && hunt.ending.is_none());
            for hunt in self.hunts.iter_mut().filter(|hunt| hunt.ending.is_none()) {
                let own = if is_guessing && hunt.aim != Aim::Guess { turn / UNPROMISING } else { turn };
                match hunt.finder.run(session, &budget.limited(if running == 1 { Duration::MAX } else { own })) {
                    Ok(Found::Counterexample(found)) => {
                        if let Some(found) = hunt.accept(found, sequent, budget)? {
                            return Ok(Some(Decision::Refuted(found)));
                        }
                    }
                    Ok(ending) => hunt.ending = Some(ending),
                    Err(Error::Stopped(_)) => budget.check()?,
                    Err(error) => return Err(error),
                }
            }
            turn = turn.saturating_mul(TURN_GROWTH);
        }
    }

    /// Those that must all fail for the goal to hold.
    fn decisive(&self) -> impl Iterator<Item = &Hunt> {
        self.hunts.iter().filter(|hunt| hunt.aim != Aim::Guess)
    }

    fn unsettled(&self) -> impl Iterator<Item = &Finder> {
        self.decisive().filter(|hunt| hunt.impossibility().is_none()).map(|hunt| &hunt.finder)
    }

    fn proof(&self) -> Option<Decision> {
        let used: Vec<&[usize]> = self.decisive().map(|hunt| Some(hunt.impossibility()?.0)).collect::<Option<_>>()?;
        let needed = used.into_iter().flatten().chain(&self.for_definedness).copied().sorted().dedup().collect();
        Some(Decision::Proved { engine: "exhaustive", needed, contradiction: None })
    }

    pub fn contradictions(&self) -> Vec<&encode::Contradiction> {
        self.decisive().filter_map(|hunt| Some(hunt.impossibility()?.1)).collect()
    }

    /// The sizes at which the goal is known to hold, if they are all that the search asks for.
    pub fn covered(&self) -> Option<BTreeMap<Name, Vec<u32>>> {
        let covered: Vec<_> = self.unsettled().map(Finder::covered).collect::<Option<_>>()?;
        covered.into_iter().reduce(|mut common, other| {
            for (name, range) in other {
                common.entry(name).or_insert_with(|| range.clone()).retain(|size| range.contains(size));
            }
            common
        })
    }

    pub fn obstacle(&self) -> Option<String> {
        self.unsettled().find_map(|finder| finder.obstacle.clone())
    }
}

impl Hunt {
    fn impossibility(&self) -> Option<(&[usize], &encode::Contradiction)> {
        if let Some(Found::Impossible(needed, evidence)) = &self.ending { Some((needed, evidence)) } else { None }
    }

    /// The condition for definedness is only sufficient, so values that break it may still make the goal true.
    fn accept(
        &mut self,
        found: Counterexample,
        sequent: &Sequent,
        budget: &Budget,
    ) -> Result<Option<Counterexample>, Stop> {
        if self.aim != Aim::IllDefinedGoal {
            return Ok(Some(found));
        }
        let judgement =
            Judge::new(&found.scope, found.values.iter().cloned().collect(), budget).judge(&sequent.goal, &[])?;
        if let Judgement::IllDefined | Judgement::False = judgement {
            return Ok(Some(Counterexample {
                ill_defined: judgement == Judgement::IllDefined,
                witnesses: Vec::new(),
                ..found
            }));
        }
        (self.finder.obstacle, self.ending) = (Some("the goal may be ill-defined".into()), Some(Found::Nothing));
        Ok(None)
    }
}
