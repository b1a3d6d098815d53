//! A universal formula as rules: each forbids a conjunction, and has patterns that find values for its variables.

use rustc_hash::FxHashSet;

use super::ground::arguments;
use super::logic::{Id, Ids, Logic, Sort, Symbol};
use crate::model::Op;
use crate::support::deep;

/// A formula is not split into more rules than this.
const MAX_RULES: usize = 48;

pub struct Rule {
    pub variables: Ids,
    /// No values of the variables satisfy this.
    pub body: Id,
    /// Conjuncts that say that something is in an opaque set. Only known members need to be tried for them.
    pub guards: Ids,
    /// Memberships, applications and the like. A variable that no guard binds takes its values from terms like these.
    pub patterns: Ids,
    /// The comparisons of integers in the body, which suggest values at their boundaries.
    pub comparisons: Ids,
}

/// The rules that together say that `exists` is false.
pub fn rules_against(logic: &mut Logic, exists: Id) -> Vec<Rule> {
    let (mut rules, mut pending) = (Vec::new(), vec![logic.open(exists, Logic::variable)]);
    while let Some((variables, body)) = pending.pop() {
        let (variables, body) = flatten(logic, variables, body);
        if body == Id::FALSE {
            continue;
        }
        let conjuncts = logic.conjuncts(body);
        let guards: Ids = conjuncts.iter().copied().filter(|&part| is_guard(logic, part)).collect();
        let is_guarded = |variable: &Id| guards.iter().any(|&guard| logic.free(guard).contains(variable));
        let open: Ids = variables.iter().copied().filter(|variable| !is_guarded(variable)).collect();
        let choice = conjuncts.iter().copied().find(|&part| is_choice(logic, part) && could_bind(logic, part, &open));
        match choice.map(|choice| (choice, cases(logic, choice))) {
            Some((choice, cases))
                if rules.len() + pending.len() + cases.len() <= MAX_RULES.max(conjuncts.len() * cases.len())
                    && rules.len() < 8 * MAX_RULES =>
            {
                for case in cases {
                    let parts = conjuncts.iter().map(|&part| if part == choice { case } else { part });
                    pending.push((variables.clone(), logic.and(parts)));
                }
            }
            _ => {
                let mut rule = Rule { variables, body, guards, patterns: Ids::new(), comparisons: Ids::new() };
                rule.gather(logic, body, &mut Default::default());
                rules.push(rule);
            }
        }
    }
    rules
}

/// Takes over the variables of inner `Exists` conjuncts, and eliminates those that equations define.
fn flatten(logic: &mut Logic, mut variables: Ids, mut body: Id) -> (Ids, Id) {
    while !logic.is_exhausted() {
        let mut conjuncts = logic.conjuncts(body);
        if let Some(inner) =
            conjuncts.iter_mut().find(|part| logic.symbol(**part) == Symbol::Exists && !part.is_negated())
        {
            let (more, opened) = logic.open(*inner, Logic::variable);
            variables.extend(more);
            *inner = opened;
            body = logic.and(conjuncts);
        } else if let Some(definition) = logic.one_point(&variables, body) {
            body = logic.substitute(body, [definition]);
        } else {
            break;
        }
    }
    variables.retain(|variable| logic.free(body).contains(variable));
    (variables, body)
}

fn is_guard(logic: &Logic, formula: Id) -> bool {
    let is_fixed = |set: Id| logic.is_opaque(set) && !matches!(logic.symbol(set), Symbol::Variable(_));
    logic.symbol(formula) == Symbol::In
        && !formula.is_negated()
        && !logic.is_ground(formula)
        && is_fixed(logic.operands(formula)[0])
}

fn is_choice(logic: &Logic, formula: Id) -> bool {
    logic.symbol(formula) == Symbol::Iff || logic.symbol(formula) == Symbol::And && formula.is_negated()
}

/// Formulas whose disjunction is `choice`.
fn cases(logic: &mut Logic, choice: Id) -> Ids {
    let (symbol, operands) = logic.parts(choice);
    if symbol == Symbol::And {
        return operands.iter().map(|&operand| !operand).collect();
    }
    let (left, right) = (operands[0], operands[1].signed(!choice.is_negated()));
    [[left, right], [!left, !right]].into_iter().map(|case| logic.and(case)).collect()
}

/// Whether some case of the formula has a guard or an equation on one of the variables.
fn could_bind(logic: &Logic, formula: Id, variables: &[Id]) -> bool {
    let (holds, operands) = (!formula.is_negated(), logic.operands(formula));
    logic.free(formula).iter().any(|variable| variables.contains(variable))
        && deep(|| match logic.symbol(formula) {
            Symbol::And => operands.iter().any(|&part| could_bind(logic, part.signed(holds), variables)),
            Symbol::Iff => true,
            Symbol::Exists => holds,
            Symbol::Equal => holds && operands.iter().any(|side| variables.contains(side)),
            _ => is_guard(logic, formula),
        })
}

impl Rule {
    fn gather(&mut self, logic: &Logic, id: Id, seen: &mut FxHashSet<Id>) {
        let id = id.atom();
        if !logic.free(id).iter().any(|variable| self.variables.contains(variable)) || !seen.insert(id) {
            return;
        }
        match logic.symbol(id) {
            Symbol::NotPositive => self.comparisons.push(id),
            Symbol::Equal if logic.sort_of(logic.operands(id)[0]) == Sort::INT => self.comparisons.push(id),
            Symbol::In
            | Symbol::Finite
            | Symbol::Monomial
            | Symbol::Op(Op::Apply | Op::Card | Op::Divide | Op::Power | Op::Min | Op::Max) => self.patterns.push(id),
            _ => {}
        }
        let inner = matches!(logic.symbol(id), Symbol::Exists | Symbol::Op(Op::If)).then(|| logic.operands(id));
        for part in arguments(logic, id).chain(inner.into_iter().flatten().copied()) {
            deep(|| self.gather(logic, part, seen));
        }
    }
}
