//! Comprehensions and lambdas as values. Each question about one is a term of its own, compiled when first asked, so
//! that the planner can use whatever the question tells it.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Form, Window};
use crate::eval::compile::{Expr, Reading, once};
use crate::eval::convert::replaced;
use crate::eval::runtime::{Eval, Fault, Runtime, Slot, decided, if_known};
use crate::eval::solve::{Aim, Plan, is_natural, is_pattern, side_of};
use crate::eval::val::set::MAX_LISTED;
use crate::eval::val::{Val, relation};
use crate::model::{Binder, Kind, Op, Term, Type, Var};
use crate::support::{Span, deep};

/// How deep the calls of a recursive function may go.
const MAX_CALL_DEPTH: usize = 100_000;

/// From this depth on, calls are watched for cycles.
const DEPTH_OF_SUSPICION: usize = 24;

/// A lambda that has been applied this often is worth listing.
const HOT: u32 = 4096;

/// How far the closure of a relation that cannot be listed is followed.
const MAX_REACHED: usize = 1 << 16;

/// A question about a set, or about a relation.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Contains(&'a Val),
    /// The set of values that it relates this argument to.
    At(&'a Val),
    /// The value of a lambda.
    Apply(&'a Val),
    Domain,
    Range,
    Inverse,
}

/// The code of a comprehension or a lambda: the set of `member` for the values of `vars` that satisfy `condition`.
pub struct Template {
    /// The term as written.
    pub source: Term,
    /// The free variables whose values a closure holds.
    pub captures: Vec<Slot>,
    /// The other free variables, which never change.
    pub constants: Vec<Slot>,
    /// The variable by which a recursive definition speaks of itself.
    itself: Option<Slot>,
    vars: Vec<Var>,
    condition: Term,
    member: Term,
    views: [OnceCell<(Slot, Expr)>; 6],
    listing: OnceCell<(Plan, Expr)>,
    sampling: OnceCell<(Plan, Expr)>,
    being_listed: Cell<bool>,
}

impl Template {
    /// `source` is a `Collect`, a `Lambda`, or a `Let` whose set is defined in terms of itself.
    pub fn new(rt: &mut Runtime, source: &Term) -> Rc<Template> {
        let (itself, set) = match source.kind() {
            Kind::Let { var, value, .. } => (Some(rt.slot(var)), value),
            _ => (None, source),
        };
        let (vars, condition, member) = match set.kind() {
            Kind::Bind { binder: Binder::Collect, vars, condition, body } => {
                (vars.clone(), condition.clone(), body.clone())
            }
            Kind::Bind { binder: Binder::Lambda, vars, condition, body } => {
                (vars.clone(), condition.clone(), Term::pair(Term::tuple(vars), body.clone()))
            }
            _ => {
                let types = match set.ty().element() {
                    Type::Pair(sides) => vec![&sides.0, &sides.1],
                    element => vec![element],
                };
                let vars: Vec<Var> = types
                    .into_iter()
                    .zip(["x", "y"])
                    .map(|(ty, name)| Var::new(name, ty.clone(), Span::NOWHERE))
                    .collect();
                let member = Term::tuple(&vars);
                (vars, member.member_of(set), member)
            }
        };
        let (constants, captures) = rt.facts(source).free.iter().partition(|slot| rt.fixed[**slot]);
        let (views, listing, sampling, being_listed) = Default::default();
        let source = source.clone();
        Rc::new(Template {
            source,
            captures,
            constants,
            itself,
            vars,
            condition,
            member,
            views,
            listing,
            sampling,
            being_listed,
        })
    }

    pub fn close(self: &Rc<Template>, rt: &mut Runtime) -> Eval<Val> {
        let captured =
            self.captures.iter().map(|slot| Expr::Read(*slot, self.source.span()).eval(rt)).collect::<Eval<_>>()?;
        Ok(Val::lazy(Form::Closure(self.clone(), captured), self.member.ty()))
    }

    /// Whether the left side of each member determines it.
    pub fn is_function(&self) -> bool {
        matches!(self.member.as_op(), Some((Op::Pair, [left, _])) if *left == Term::tuple(&self.vars))
    }

    /// A sufficient test that this relation's values are natural. Induction is valid only if its recursion ends:
    /// every constant function satisfies `f(x) = f(x + 1)`.
    pub fn has_natural_values(&self) -> bool {
        let itself = match self.source.kind() {
            Kind::Let { var, value, .. } if value.is_well_founded(var) => Some(var),
            _ => None,
        };
        is_natural(&side_of(&self.member, false), &self.condition, itself)
    }

    /// Whether the two differ at most in the names of the variables that they bind at the top.
    pub fn is_like(&self, other: &Template) -> bool {
        let renamed = |term| replaced(term, &self.vars.iter().zip(other.vars.iter().map(Var::term)).collect());
        self.source == other.source
            || self.itself == other.itself
                && self.vars.iter().map(Var::ty).eq(other.vars.iter().map(Var::ty))
                && renamed(&self.member) == other.member
                && renamed(&self.condition) == other.condition
    }

    /// A recursive definition that meets itself while it is listed must stay lazy.
    pub fn is_being_listed(&self) -> bool {
        self.being_listed.get()
    }

    fn collect(&self, rt: &mut Runtime, aim: Aim) -> Eval<Vec<Val>> {
        let (plan, member) =
            once(&self.listing, || (Plan::new(&self.vars, &self.condition, Reading::Exact), rt.expr(&self.member)));
        let mut members = Vec::new();
        rt.solve(plan, aim, &mut |rt| push_member(rt, member, &mut members))?;
        Ok(members)
    }

    /// The set, if it can be listed with this much work.
    pub fn try_listing(&self, rt: &mut Runtime, work: u64) -> Eval<Option<Val>> {
        let outer = self.being_listed.replace(true);
        let members = rt.attempt(work, |rt| decided(self.collect(rt, Aim::Quick)));
        self.being_listed.set(outer);
        match members?.flatten() {
            Some(members) => decided(rt.set_of(members, self.member.ty())),
            None => Ok(None),
        }
    }

    /// The members that the window lets in, perhaps with repeats.
    pub fn members(&self, rt: &mut Runtime, window: &Window) -> Eval<Vec<Val>> {
        if window.radius.is_none() {
            return self.collect(rt, Aim::All);
        }
        let (plan, member) =
            once(&self.sampling, || (Plan::new(&self.vars, &self.condition, Reading::Truth), rt.expr(&self.member)));
        let mut members = Vec::new();
        plan.sample(rt, window, &mut |rt| push_member(rt, member, &mut members))?;
        Ok(members)
    }

    /// The term that answers a question, and the variable that holds the question's value.
    fn question(&self, view: View) -> (Var, Term) {
        let side = |left| side_of(&self.member, left);
        let collect = |condition, body| Term::bind(Binder::Collect, self.vars.clone(), condition, body);
        let asked = if matches!(view, View::Contains(_)) { self.member.clone() } else { side(true) };
        let given = Var::new("argument", asked.ty().clone(), Span::NOWHERE);
        let term = match view {
            View::Contains(_) => Term::exists(self.vars.clone(), self.matching(&asked, &given.term())),
            View::At(_) => collect(self.matching(&asked, &given.term()), side(false)),
            View::Domain => collect(self.condition.clone(), side(true)),
            View::Range => collect(self.condition.clone(), side(false)),
            View::Inverse => collect(self.condition.clone(), Term::pair(side(false), side(true))),
            View::Apply(_) => {
                let (value, nothing) = (side(false), Term::op(Op::SetOf, [], Type::set(self.member.ty().clone())));
                let ty = value.ty().clone();
                let outside = Term::op(Op::Apply, [nothing, given.term()], ty.clone());
                let mut term = Term::op(Op::If, [self.condition.clone(), value, outside], ty.clone());
                let mut rest = given.term();
                for (index, var) in self.vars.iter().enumerate().rev() {
                    let value = if index == 0 { rest.clone() } else { side_of(&rest, false) };
                    rest = if index == 0 { rest } else { side_of(&rest, true) };
                    term = Term::new(Kind::Let { var: var.clone(), value, body: term }, ty.clone(), Span::NOWHERE);
                }
                term
            }
        };
        (given, term)
    }

    /// The condition, and that `part` is `given`. What is computed from the variables is compared only after the
    /// condition, which may be what makes it defined.
    fn matching(&self, part: &Term, given: &Term) -> Term {
        let (mut before, mut after, mut pending) = (Vec::new(), Vec::new(), vec![(part.clone(), given.clone())]);
        while let Some((part, given)) = pending.pop() {
            match part.as_op() {
                _ if is_pattern(&part) => before.push(part.equals(&given)),
                Some((Op::Pair, _)) => {
                    pending.extend([false, true].map(|left| (side_of(&part, left), side_of(&given, left))))
                }
                _ => after.push(part.equals(&given)),
            }
        }
        Term::all(before.into_iter().chain([self.condition.clone()]).chain(after))
    }
}

fn push_member(rt: &mut Runtime, member: &Expr, members: &mut Vec<Val>) -> Eval<()> {
    members.push(member.eval(rt)?);
    if members.len() > MAX_LISTED { Err(rt.undecided("a comprehension is too large to list")) } else { Ok(()) }
}

impl Runtime {
    /// Runs `body` with the variables that a closure has captured.
    pub(super) fn within<T>(&mut self, closure: &Val, body: impl FnOnce(&mut Runtime) -> Eval<T>) -> Eval<T> {
        let Some(Form::Closure(template, captured)) = closure.form() else { return body(self) };
        if self.call_depth >= MAX_CALL_DEPTH {
            let name = template.itself.map_or("a function", |slot| self.vars[slot].name());
            return Err(self.undecided(format!("the recursion of {name} goes too deep")));
        }
        if self.met_cycle && self.call_depth > 0 {
            return Err(Fault::Undecided);
        }
        self.met_cycle = false;
        self.spend(4)?;
        self.call_depth += 1;
        let result = deep(|| {
            self.with_values(&template.captures, captured, |rt| match template.itself {
                Some(slot) => rt.with_value(slot, closure.clone(), body),
                None => body(rt),
            })
        });
        self.call_depth -= 1;
        self.has_met_cycle |= self.met_cycle;
        result
    }

    /// Answers a question about a closure.
    pub(super) fn call(&mut self, closure: &Val, view: View) -> Eval<Val> {
        let Some(Form::Closure(template, _)) = closure.form() else { unreachable!("only a closure is called") };
        let (index, argument) = match view {
            View::Contains(argument) => (0, argument.clone()),
            View::At(argument) => (1, argument.clone()),
            View::Apply(argument) => (2, argument.clone()),
            View::Domain => (3, Val::Unset),
            View::Range => (4, Val::Unset),
            View::Inverse => (5, Val::Unset),
        };
        // Only a recursion gets this deep, and only one that never ends asks the same question inside itself.
        let question = (self.call_depth >= DEPTH_OF_SUSPICION).then(|| (closure.clone(), index, argument.clone()));
        if question.clone().is_some_and(|question| !self.open_questions.insert(question)) {
            self.met_cycle = true;
            return Err(self.undecided("a recursive definition does not end"));
        }
        let answer = self.within(closure, |rt| {
            let (slot, answer) = once(&template.views[index], || {
                let (given, term) = template.question(view);
                (rt.slot(&given), rt.expr(&term))
            });
            rt.with_value(*slot, argument, |rt| answer.eval(rt))
        });
        if let Some(question) = question {
            self.open_questions.remove(&question);
        }
        answer
    }

    /// The domain, the range or the inverse of any relation, or the values at an argument.
    pub fn view(&mut self, relation: &Val, view: View) -> Eval<Val> {
        let relation = relation.known_form();
        let Some(lazy) = relation.as_lazy() else { return self.view_plain(relation, view) };
        let (left, right) = lazy.element.sides();
        let element = match view {
            View::Domain => left.clone(),
            View::Inverse => Type::pair(right.clone(), left.clone()),
            _ => right.clone(),
        };
        match (&lazy.form, view) {
            (Form::Closure(..), _) => self.call(relation, view),
            (Form::Cells(cells), View::At(argument)) => cells.values_at(self, argument),
            (Form::Built(Op::Closure, steps), View::At(start)) => self.reachable(&steps[0], start, &element),
            (Form::Built(Op::Closure, steps), View::Inverse) => {
                Ok(Val::built(Op::Closure, [self.view(&steps[0], view)?], &element))
            }
            (Form::Built(Op::Closure, steps), _) => self.view(&steps[0], view),
            (Form::Built(Op::Union, parts), _) => {
                let (first, second) = (self.view(&parts[0], view)?, self.view(&parts[1], view)?);
                self.union(&first, &second)
            }
            (Form::Built(Op::Product, factors), _) => {
                let (from, to) = (&factors[0], &factors[1]);
                let (is_empty, set) = match view {
                    View::Inverse => return Ok(Val::built(Op::Product, [to.clone(), from.clone()], &element)),
                    View::At(argument) => (!self.contains(from, argument)?, to),
                    View::Domain => (self.is_subset(to, &Val::EMPTY)?, from),
                    _ => (self.is_subset(from, &Val::EMPTY)?, to),
                };
                Ok(if is_empty { Val::EMPTY } else { set.clone() })
            }
            _ => {
                let pairs = self.members(relation, &Window::whole())?;
                let seen = self.view_pairs(&pairs, view)?;
                self.set_of(seen, &element)
            }
        }
    }

    /// What one or more steps of a relation lead to.
    fn reachable(&mut self, steps: &Val, start: &Val, element: &Type) -> Eval<Val> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![start.clone()]);
        while let Some(from) = pending.pop() {
            let next = self.view(steps, View::At(&from))?;
            pending.extend(self.force(&next)?.items().filter(|to| seen.insert(to.clone())));
            if seen.len() > MAX_REACHED {
                return Err(self.undecided("a transitive closure may be infinite"));
            }
        }
        self.set_of(seen.into_iter().collect(), element)
    }

    fn view_plain(&mut self, relation: &Val, view: View) -> Eval<Val> {
        Ok(match view {
            View::Domain => relation::domain(relation),
            View::Range => relation::range(relation),
            View::Inverse => relation::inverse(relation),
            View::At(argument) | View::Apply(argument) | View::Contains(argument) => match self.settle(argument)? {
                argument if argument.is_plain() => relation::related(relation, &argument),
                _ => Val::set(self.view_pairs(&relation.list(), view)?),
            },
        })
    }

    fn view_pairs(&mut self, pairs: &[Val], view: View) -> Eval<Vec<Val>> {
        let mut seen = Vec::new();
        for pair in pairs {
            match view {
                View::Domain => seen.push(pair.left()),
                View::Inverse => seen.push(Val::pair(pair.right(), pair.left())),
                View::At(argument) if !self.equal(&pair.left(), argument)? => {}
                _ => seen.push(pair.right()),
            }
        }
        Ok(seen)
    }

    /// `function(argument)`, where one of the two is not plain.
    pub fn apply(&mut self, function: &Val, argument: &Val) -> Eval<Val> {
        if let Some(lazy) = function.as_lazy().filter(|lazy| matches!(lazy.form, Form::Closure(..)))
            && lazy.calls.replace(lazy.calls.get().saturating_add(1)) == HOT
        {
            if_known(self.attempt(u64::from(HOT) * 64, |rt| rt.settle(function)))?;
        }
        let function = function.known_form();
        if matches!(function.form(), Some(Form::Closure(template, _)) if template.is_function()) {
            return self.call(function, View::Apply(argument));
        }
        let values = self.view(function, View::At(argument))?;
        match self.count(&values)? {
            Some(Val::Word(0)) => Err(self.ill(relation::OUTSIDE_DOMAIN)),
            Some(Val::Word(1)) => match values.known_form() {
                plain if plain.is_plain() => Ok(plain.items().next().unwrap_or_default()),
                lazy => Ok(self.members(lazy, &Window::whole())?.swap_remove(0)),
            },
            _ => Err(self.ill(relation::SEVERAL_VALUES)),
        }
    }
}
