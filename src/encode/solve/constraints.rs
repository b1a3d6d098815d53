//! A conjunction that must be true, over variables chosen for it.

use itertools::Itertools;

use crate::circuit::Lit;
use crate::encode::Obstacle;
use crate::encode::terms::{Abort, Choice, Encoder};
use crate::model::{Binder, Kind, Name, Op, Term, Var};

/// Conjuncts with their outer existential quantifiers turned into further variables.
pub struct Constraints {
    pub vars: Vec<Var>,
    pub conjuncts: Vec<Term>,
    /// The index of the given conjunct that each one comes from.
    pub origins: Vec<usize>,
}

/// The constraints in a circuit.
pub struct Posted {
    pub choice: Choice,
    /// All are defined and true.
    pub certain: Lit,
    /// For each conjunct, that it is not certain to fail.
    pub possible: Vec<Lit>,
}

impl Constraints {
    pub fn new<'t>(vars: &[Var], conjuncts: impl Iterator<Item = &'t Term>) -> Constraints {
        let mut all = Constraints { vars: vars.to_vec(), conjuncts: Vec::new(), origins: Vec::new() };
        for (origin, conjunct) in conjuncts.enumerate() {
            let mut pending = vec![(conjunct.clone(), true)];
            while let Some((term, truth)) = pending.pop() {
                match (term.kind(), truth) {
                    (Kind::Op(Op::Not, operands), _) => pending.push((operands[0].clone(), !truth)),
                    (Kind::Op(Op::And, parts), true) | (Kind::Op(Op::Or, parts), false) => {
                        pending.extend(parts.iter().rev().map(|part| (part.clone(), truth)));
                    }
                    (Kind::Op(Op::Implies, sides), false) => {
                        pending.extend([(sides[1].clone(), false), (sides[0].clone(), true)])
                    }
                    (Kind::Bind { binder: binder @ (Binder::Exists | Binder::ForAll), vars, condition, body }, _)
                        if truth == (*binder == Binder::Exists) =>
                    {
                        let twins = vars.iter().map(Var::twin).collect_vec();
                        let renaming = vars.iter().cloned().zip(twins.iter().map(Var::term)).collect();
                        pending.extend([(body.substitute(&renaming), truth), (condition.substitute(&renaming), true)]);
                        all.vars.extend(twins);
                    }
                    _ if term.as_bool() == Some(truth) => {}
                    _ => {
                        all.conjuncts.push(if truth { term } else { term.negated().at(term.span()) });
                        all.origins.push(origin);
                    }
                }
            }
        }
        all
    }

    /// Binds the variables. The elements of the `symmetric` sets may be renamed.
    pub fn post(&self, encoder: &mut Encoder, symmetric: &[Name]) -> Result<Posted, Abort> {
        let choice = encoder.choose(&self.vars, &self.conjuncts, symmetric)?;
        let aig = &mut encoder.aig;
        let holds = choice.truths.iter().map(|truth| truth.holds(aig)).collect_vec();
        // A definition in doubt leaves its variable meaningless, and with it any conjunct.
        let blurred = aig.any(choice.definitions.iter().map(|&(index, _)| choice.truths[index].flaws.doubt));
        let possible = choice.truths.iter().map(|truth| {
            let possible = truth.may_hold(aig);
            aig.or(possible, blurred)
        });
        Ok(Posted { possible: possible.collect(), certain: aig.all(holds), choice })
    }

    /// The first variable that a window has cut.
    pub fn cut(&self, posted: &Posted) -> Option<Obstacle> {
        self.vars.iter().find(|var| posted.choice.cuts.contains(var)).map(Obstacle::too_many_values)
    }
}
