//! Whether a finite search may rely on a hypothesis.
//!
//! `f = %x.(x : 0..3 | 6 / x)` can be true, since `f` need never be listed. The encoder may list it all the same, find it
//! ill-defined, and so lose every solution. Its "no solution" counts only if that cannot have happened.

use super::Search;
use super::finder::{Finder, Found};
use super::recursion::recursively_defined;
use crate::job::{Error, Session};
use crate::model::{Condition, Definedness, Scope, Sequent};
use crate::prove::{Effort, prove};
use crate::support::Budget;

pub enum Trust {
    /// At every size, given these hypotheses.
    Always(Vec<usize>),
    InScope,
    None,
}

pub fn trust(
    sequent: &Sequent,
    hypothesis: usize,
    scope: &Scope,
    session: &Session,
    budget: &Budget,
) -> Result<Trust, Error> {
    let predicate = &sequent.hypotheses[hypothesis].predicate;
    if sequent.definedness == Definedness::Assumed
        || recursively_defined(predicate).is_some()
        || !predicate.has_partial_set()
    {
        return Ok(Trust::Always(Vec::new()));
    }
    let hypotheses = sequent.hypotheses[..hypothesis].to_vec();
    let claim = Sequent { hypotheses, goal: predicate.definedness(Condition::Sufficient), ..sequent.clone() };
    if let Some(proof) = prove(&claim, scope, Effort::Glance, budget)? {
        return Ok(Trust::Always(proof.needed));
    }
    let mut finder = Finder::new(&claim, &claim.goal.negated(), &Search::Briefly(vec![scope.clone()]), budget)?;
    Ok(match finder.run(session, budget)? {
        Found::Impossible(needed, _) => Trust::Always(needed),
        Found::Nothing if finder.covered().is_some() => Trust::InScope,
        Found::Nothing => {
            prove(&claim, scope, Effort::Normal, budget)?.map_or(Trust::None, |proof| Trust::Always(proof.needed))
        }
        Found::Counterexample(_) => Trust::None,
    })
}
