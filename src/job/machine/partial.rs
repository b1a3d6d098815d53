//! Constants that are lambdas with ill-defined values.
//!
//! Such a constant need only be defined where it is used, while a sequent needs its hypotheses defined. If it is only
//! ever applied, the lambda without those arguments does just the same: to apply it to one is ill-defined either way.

use std::borrow::Cow;

use super::setup::Setup;
use crate::model::{Binder, Condition, Definedness, Hypothesis, Kind, Op, Sequent, Term};
use crate::prove::{Effort, prove};
use crate::support::Stop;

/// Restricts each such lambda to where it is defined.
pub fn restrict_lambdas(setup: &mut Setup) -> Result<(), Stop> {
    let mut machine = Cow::Borrowed(&*setup.machine);
    for at in 0..machine.properties.len() {
        if let Some(equation) = restricted(setup, at)? {
            machine.to_mut().properties[at].predicate = equation;
        }
    }
    if let Cow::Owned(machine) = machine {
        setup.machine = Cow::Owned(machine);
    }
    Ok(())
}

fn restricted(setup: &Setup, at: usize) -> Result<Option<Term>, Stop> {
    let (machine, equation) = (&setup.machine, &setup.machine.properties[at].predicate);
    let Some((Op::Equal, [name, lambda])) = equation.as_op() else { return Ok(None) };
    let (Some(var), Kind::Bind { binder: Binder::Lambda, vars, condition, body }) = (name.as_var(), lambda.kind())
    else {
        return Ok(None);
    };
    // For these, the sufficient condition for being defined is not also necessary.
    let is_inexact = |part: &Term| {
        part.has_partial_set() || part.contains(&mut |it| matches!(it.as_op(), Some((Op::ToRelation, _))))
    };
    if !lambda.has_partial_set()
        || lambda.mentions(var)
        || lambda.children().any(is_inexact)
        || !machine.terms(&[]).all(|term| term == equation || term.is_only_queried(var, true))
    {
        return Ok(None);
    }
    let is_total = Sequent {
        carriers: machine.carriers.clone(),
        identifiers: machine.constants.clone(),
        hypotheses: machine.properties[..at].iter().map(|clause| Hypothesis::new(clause.predicate.clone())).collect(),
        goal: lambda.definedness(Condition::Sufficient),
        definedness: Definedness::Required,
    };
    let proof = prove(&is_total, &setup.scope, Effort::Glance, &setup.session.budget)?;
    let [in_condition, in_body] = [condition, body].map(|part| part.definedness(Condition::Sufficient));
    let domain = Term::all([in_condition, condition.clone(), in_body]);
    let lambda = Term::bind(Binder::Lambda, vars.clone(), domain, body.clone()).at(lambda.span());
    Ok(proof.is_none().then(|| name.equals(&lambda).at(equation.span())))
}
