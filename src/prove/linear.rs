//! Linear constraints on integers, by Gaussian and Fourier-Motzkin elimination with rounding (Pugh, "The Omega Test",
//! 1991, without its dark shadows).
//!
//! Only the contradictions are trusted. A constraint that is too large to handle is dropped, so the values that come
//! back are a guide for the search and may break some constraints.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_integer::Integer;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::logic::{Id, Polynomial, checked};

/// The most constraints that the elimination of one unknown may add.
const MAX_RESOLVENTS: usize = 400;
const MAX_CONFLICTS: usize = 8;

/// Indices of the given constraints, sorted.
pub type Origins = SmallVec<[u32; 6]>;

/// The polynomial is 0, or at most 0.
#[derive(Clone)]
struct Constraint {
    polynomial: Polynomial,
    origins: Origins,
}

impl Constraint {
    fn combine(&self, factor: i128, other: &Constraint, other_factor: i128) -> Option<Constraint> {
        Some(Constraint {
            polynomial: self.polynomial.combine(factor, &other.polynomial, other_factor)?,
            origins: self.origins.iter().merge(&other.origins).dedup().copied().collect(),
        })
    }
}

#[derive(Default)]
struct Uses {
    /// The bounds in which an unknown has occurred.
    bounds: Vec<usize>,
    /// How many of those that are left limit it from below, and from above.
    limits: [usize; 2],
    /// How many of these have a coefficient other than 1 or -1.
    steep: [usize; 2],
}

impl Uses {
    /// An elimination that loses no integer solutions comes first, and then one that adds few constraints.
    fn cost(&self) -> (bool, isize) {
        let [below, above] = self.limits;
        (self.steep[0] > 0 && self.steep[1] > 0, (below * above) as isize - (below + above) as isize)
    }

    fn count(&mut self, coefficient: i128, change: isize) {
        let side = usize::from(coefficient > 0);
        self.limits[side] = self.limits[side].wrapping_add_signed(change);
        self.steep[side] = self.steep[side].wrapping_add_signed(if coefficient.abs() > 1 { change } else { 0 });
    }
}

/// What was done with an unknown.
enum Step {
    /// It went, and these polynomials, at most 0, had limited it.
    Eliminated(Vec<Polynomial>),
    /// From here on it stands for itself plus this sum of other unknowns.
    Shifted(Polynomial),
}

#[derive(Default)]
pub struct Linear {
    equations: Vec<Constraint>,
    bounds: Vec<Option<Constraint>>,
    /// The tightest bound with these coefficients.
    by_terms: FxHashMap<Vec<(Id, i128)>, usize>,
    uses: BTreeMap<Id, Uses>,
    history: Vec<(Id, Step)>,
    pub conflicts: Vec<Origins>,
    pub steps: usize,
}

impl Linear {
    pub fn add_equation(&mut self, polynomial: Polynomial, origin: u32) {
        self.equations.push(Constraint { polynomial, origins: [origin].into_iter().collect() });
    }

    pub fn add_bound(&mut self, polynomial: Polynomial, origin: u32) {
        self.insert(Constraint { polynomial, origins: [origin].into_iter().collect() });
    }

    fn insert(&mut self, mut bound: Constraint) {
        self.steps += 1;
        bound.polynomial.tighten();
        if bound.polynomial.terms.is_empty() {
            self.conflicts.extend((bound.polynomial.constant > 0).then_some(bound.origins));
            return;
        }
        if bound.polynomial.terms.iter().any(|term| term.1.abs() > 1)
            && let Some(&index) = self.by_terms.get(&bound.polynomial.negated().terms)
            && let Some(opposite) =
                self.bounds[index].as_ref().filter(|it| it.polynomial.constant == -bound.polynomial.constant)
        {
            self.equations.extend(bound.combine(1, opposite, 0));
        }
        if let Some(&index) = self.by_terms.get(&bound.polynomial.terms)
            && let Some(known) = &mut self.bounds[index]
        {
            if known.polynomial.constant < bound.polynomial.constant {
                *known = bound;
            }
            return;
        }
        for &(unknown, coefficient) in &bound.polynomial.terms {
            let uses = self.uses.entry(unknown).or_default();
            uses.bounds.push(self.bounds.len());
            uses.count(coefficient, 1);
        }
        self.by_terms.insert(bound.polynomial.terms.clone(), self.bounds.len());
        self.bounds.push(Some(bound));
    }

    fn take_bounds_on(&mut self, unknown: Id) -> Vec<Constraint> {
        let indices = self.uses.remove(&unknown).unwrap_or_default().bounds;
        let taken: Vec<Constraint> = indices.into_iter().filter_map(|index| self.bounds[index].take()).collect();
        for (other, coefficient) in taken.iter().flat_map(|bound| &bound.polynomial.terms) {
            if let Some(uses) = self.uses.get_mut(other) {
                uses.count(*coefficient, -1);
            }
        }
        taken
    }

    /// Fills `conflicts`, unless it takes more than `limit` steps.
    pub fn eliminate(&mut self, limit: usize) {
        while self.conflicts.len() < MAX_CONFLICTS && self.steps < limit {
            if let Some(equation) = self.equations.pop() {
                self.use_equation(equation);
                continue;
            }
            self.steps += self.uses.len() / 32;
            let Some((&unknown, _)) = self.uses.iter().rev().min_by_key(|(_, uses)| uses.cost()) else { return };
            let bounds = self.take_bounds_on(unknown);
            let (above, below): (Vec<_>, Vec<_>) = bounds.iter().partition(|b| b.polynomial.coefficient(unknown) > 0);
            for (upper, lower) in above.iter().cartesian_product(&below).take(MAX_RESOLVENTS) {
                let factors = (-lower.polynomial.coefficient(unknown), upper.polynomial.coefficient(unknown));
                if let Some(resolvent) = upper.combine(factors.0, lower, factors.1) {
                    self.insert(resolvent);
                }
            }
            self.history.push((unknown, Step::Eliminated(bounds.into_iter().map(|bound| bound.polynomial).collect())));
        }
    }

    fn use_equation(&mut self, mut equation: Constraint) {
        self.steps += 1 + self.equations.len() / 8;
        if equation.polynomial.is_never_zero() {
            return self.conflicts.push(equation.origins);
        }
        equation.polynomial.tighten();
        let Some(&(unknown, own)) = equation.polynomial.terms.iter().rev().min_by_key(|term| term.1.abs()) else {
            return;
        };
        if own.abs() == 1 {
            self.replace(unknown, &equation, own);
            let limits = vec![equation.polynomial.negated(), equation.polynomial];
            return self.history.push((unknown, Step::Eliminated(limits)));
        }
        // A step of Euclid's algorithm. It maps integers to integers both ways, so it rests on no constraint.
        let others = equation.polynomial.without(unknown).terms.into_iter();
        let shift = Polynomial { terms: others.map(|(other, factor)| (other, factor / own)).collect(), constant: 0 };
        self.equations.push(equation);
        self.replace(unknown, &Constraint { polynomial: shift.clone(), origins: Origins::new() }, 1);
        self.history.push((unknown, Step::Shifted(shift)));
    }

    /// Subtracts `sign * amount` from each constraint, as many times as it has the unknown.
    fn replace(&mut self, unknown: Id, amount: &Constraint, sign: i128) {
        let changed = |other: &Constraint| other.combine(1, amount, -sign * other.polynomial.coefficient(unknown));
        self.equations.retain_mut(|other| {
            other.polynomial.coefficient(unknown) == 0 || changed(other).map(|reduced| *other = reduced).is_some()
        });
        for bound in self.take_bounds_on(unknown).iter().filter_map(changed) {
            self.insert(bound);
        }
    }

    /// Values for the unknowns and for `others`, as far as possible different from each other and from `taken`.
    /// An unknown for which no integer was left comes with the unknowns that it depends on, to be split into cases.
    pub fn values(
        &self,
        others: impl Iterator<Item = Id>,
        mut taken: FxHashSet<i128>,
    ) -> (FxHashMap<Id, i128>, Vec<Id>) {
        let (mut values, mut stuck) = (FxHashMap::default(), Vec::new());
        for (unknown, step) in self.history.iter().rev() {
            let limits = match step {
                Step::Eliminated(limits) => limits,
                Step::Shifted(shift) => {
                    let original = Polynomial::monomial(*unknown).combine(1, shift, -1);
                    let value = |other: Id| Some(*values.entry(other).or_insert_with(|| pick(None, None, &mut taken)));
                    let original = original.and_then(|original| original.evaluate(value));
                    values.extend(original.map(|value| (*unknown, value)));
                    continue;
                }
            };
            let (mut low, mut high) = (None::<i128>, None::<i128>);
            for limit in limits {
                let mut value = |other: Id| *values.entry(other).or_insert_with(|| pick(None, None, &mut taken));
                let rest = limit.evaluate(|other| Some(if other == *unknown { 0 } else { value(other) }));
                match (rest, limit.coefficient(*unknown)) {
                    (Some(rest), factor @ 1..) => {
                        high = high.into_iter().chain([Integer::div_floor(&-rest, &factor)]).min()
                    }
                    (Some(rest), factor) => low = low.max(Some(Integer::div_ceil(&rest, &-factor))),
                    (None, _) => {}
                }
            }
            if low.is_some() && high.is_some() && low > high && stuck.is_empty() {
                let involved = limits.iter().flat_map(|limit| &limit.terms).map(|term| term.0);
                stuck.extend(involved.filter(|other| other != unknown).unique());
            }
            values.insert(*unknown, pick(low, high, &mut taken));
        }
        for other in others {
            values.entry(other).or_insert_with(|| pick(None, None, &mut taken));
        }
        (values, stuck)
    }
}

/// Equal values make the search consider whether their terms are equal, so coincidences are worth avoiding.
fn pick(low: Option<i128>, high: Option<i128>, taken: &mut FxHashSet<i128>) -> i128 {
    let spread = 3 * taken.len() as i128;
    let start = low.or(high).unwrap_or(0);
    let direction = if low.is_none() && high.is_some() { -1 } else { 1 };
    let candidates =
        [spread, spread + 3].into_iter().chain(0..12).filter_map(|step| checked(Some(start + direction * step)));
    let mut within = candidates.filter(|value| high.is_none_or(|high| *value <= high));
    let value = within.find(|value| !taken.contains(value)).unwrap_or(start);
    taken.insert(value);
    value
}
