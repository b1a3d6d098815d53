//! What a machine's properties say outright about the sizes of its deferred sets.

use std::collections::BTreeMap;

use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::{Bindings, Evaluator};
use crate::model::{Name, Op, Scope, Term, Type, Value};
use crate::support::Budget;

/// No size outside these satisfies the properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub least: u32,
    pub most: u32,
}

impl Default for Bounds {
    fn default() -> Self {
        Bounds { least: 1, most: u32::MAX }
    }
}

/// How many candidates the evaluator may try for one number.
const EFFORT: u64 = 10_000;

pub fn size_bounds(conjuncts: &[Term], scope: &Scope, budget: &Budget) -> BTreeMap<Name, Bounds> {
    let mut finder = Finder { conjuncts, scope, budget, numbers: None, bounds: BTreeMap::new() };
    conjuncts.iter().for_each(|conjunct| finder.read(conjunct));
    finder.count_distinct_elements();
    finder.bounds
}

fn deferred(ty: &Type) -> Option<&Name> {
    if let Type::Given(carrier) = ty { carrier.elements.is_none().then_some(&carrier.name) } else { None }
}

/// The deferred set that a set is a part of, and whether it is all of it.
fn subset_of(set: &Term) -> Option<(&Name, bool)> {
    let Type::Set(element) = set.ty() else { return None };
    Some((deferred(element)?, matches!(set.as_op(), Some((Op::Universe, _)))))
}

fn counted(term: &Term) -> Option<(&Name, bool)> {
    if let Some((Op::Card, [set])) = term.as_op() { subset_of(set) } else { None }
}

struct Finder<'a> {
    conjuncts: &'a [Term],
    scope: &'a Scope,
    budget: &'a Budget,
    /// The constants that equations fix, once one is needed.
    numbers: Option<Bindings>,
    bounds: BTreeMap<Name, Bounds>,
}

impl Finder<'_> {
    fn read(&mut self, conjunct: &Term) {
        match conjunct.as_op() {
            Some((Op::Equal, [left, right])) => {
                for (low, high) in [(left, right), (right, left)] {
                    self.ordered(low, high, 0);
                    self.covered(low, high);
                }
            }
            Some((Op::LessEqual, [low, high])) => self.ordered(low, high, 0),
            Some((Op::Less, [low, high])) => self.ordered(low, high, 1),
            Some((Op::Subset, [part, whole])) => self.covered(part, whole),
            Some((Op::Member, [member, set])) => match set.as_op() {
                Some((Op::Interval, [low, high])) => {
                    self.ordered(low, member, 0);
                    self.ordered(member, high, 0);
                }
                Some((Op::Relations(arrow), [from, to])) => {
                    let [from, to] = [from, to].map(|set| Term::op(Op::Card, [set.clone()], Type::Int));
                    if arrow.total && arrow.injective {
                        self.ordered(&from, &to, 0);
                    }
                    if arrow.functional && arrow.surjective {
                        self.ordered(&to, &from, 0);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// `low + gap <= high`.
    fn ordered(&mut self, low: &Term, high: &Term, gap: i64) {
        if let Some((set, _)) = counted(high)
            && let Some(least) = self.number(low)
        {
            self.narrow(set, least.saturating_add(gap), i64::MAX);
        }
        if let Some((set, true)) = counted(low)
            && let Some(most) = self.number(high)
        {
            self.narrow(set, 1, most.saturating_sub(gap));
        }
    }

    fn covered(&mut self, part: &Term, whole: &Term) {
        if let (Some((set, true)), Some((Op::SetOf, listed))) = (subset_of(part), whole.as_op()) {
            self.narrow(set, 1, listed.len() as i64);
        }
    }

    /// A set has at least as many elements as there are constants that are said to differ from each other.
    fn count_distinct_elements(&mut self) {
        let unequal = self.conjuncts.iter().filter_map(|conjunct| match conjunct.as_op()? {
            (Op::Not, [equation]) => match equation.as_op()? {
                (Op::Equal, [a, b]) if deferred(a.ty()).is_some() => Some([(a, b), (b, a)]),
                _ => None,
            },
            _ => None,
        });
        let unequal: Vec<(&Term, &Term)> = unequal.flatten().collect();
        let differ: FxHashSet<_> = unequal.iter().copied().collect();
        let mut distinct: FxHashMap<&Name, Vec<&Term>> = FxHashMap::default();
        for (element, _) in unequal {
            let others = distinct.entry(deferred(element.ty()).expect("only these were collected")).or_default();
            if others.iter().all(|&other| differ.contains(&(element, other))) && !others.contains(&element) {
                others.push(element);
            }
        }
        distinct.into_iter().for_each(|(set, elements)| self.narrow(set, elements.len() as i64, i64::MAX));
    }

    fn narrow(&mut self, set: &Name, least: i64, most: i64) {
        let size = |number: i64| number.clamp(0, u32::MAX.into()) as u32;
        let bounds = self.bounds.entry(set.clone()).or_default();
        *bounds = Bounds { least: bounds.least.max(size(least)), most: bounds.most.min(size(most)) };
    }

    fn number(&mut self, term: &Term) -> Option<i64> {
        let evaluator = Evaluator::new(self.scope, self.budget).with_effort(EFFORT);
        let value = |term: &Term, known: &Bindings| {
            let open = term.contains(&mut |part| part.ty().has_deferred_set());
            let closed = !open && term.free_vars().iter().all(|var| known.contains_key(var));
            closed.then(|| evaluator.value(term, known).ok()).flatten()
        };
        let numbers = self.numbers.get_or_insert_with(|| {
            let mut known = Bindings::default();
            // A second pass, backwards, finds the definitions that come after their uses.
            for conjunct in self.conjuncts.iter().chain(self.conjuncts.iter().rev()) {
                let Some((Op::Equal, [left, right])) = conjunct.as_op() else { continue };
                for (side, other) in [(left, right), (right, left)] {
                    let var = side
                        .as_var()
                        .filter(|var| [Type::Int, Type::set(Type::Int)].contains(var.ty()) && !known.contains_key(var));
                    known.extend(var.and_then(|var| Some((var.clone(), value(other, &known)?))));
                }
            }
            known
        });
        if let Value::Int(number) = value(term, numbers)? { number.to_i64() } else { None }
    }
}
