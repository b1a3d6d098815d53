//! Terms and values as Event-B text, in Unicode or in ASCII.

use crate::model::{Arrow, Binder, Kind, Op, Term, Type, Value, Var};
use crate::support::deep;

/// How tightly a piece of text binds. Operators of one level are not mixed without brackets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Quantified,
    Implication,
    Connective,
    Negation,
    Relation,
    Maplet,
    Arrow,
    Set,
    Interval,
    Sum,
    Product,
    Power,
    Atom,
}

/// In Unicode and in ASCII.
type Spelling = [&'static str; 2];

pub struct Printer {
    ascii: bool,
    text: String,
}

impl Printer {
    pub fn new(ascii: bool) -> Printer {
        Printer { ascii, text: String::new() }
    }

    /// A term of type `BOOL` is written as a predicate, unless it is a name or a literal.
    pub fn text_of(mut self, term: &Term) -> String {
        if is_predicate(term) {
            self.predicate(term, Level::Quantified);
        } else {
            self.expression(term, Level::Quantified);
        }
        self.text
    }

    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn spell(&mut self, spelling: Spelling) {
        self.put(spelling[usize::from(self.ascii)]);
    }

    fn bracketed(&mut self, needed: bool, write: impl FnOnce(&mut Self)) {
        self.put(if needed { "(" } else { "" });
        deep(|| write(self));
        self.put(if needed { ")" } else { "" });
    }

    fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        for (index, item) in items.iter().enumerate() {
            self.put(if index > 0 { ", " } else { "" });
            write(self, item);
        }
    }

    fn predicate(&mut self, term: &Term, least: Level) {
        match term.as_bool() {
            Some(truth) => self.spell(if truth { ["⊤", "true"] } else { ["⊥", "false"] }),
            None if is_predicate(term) => self.term(term, least),
            None => self.predicate(&term.equals(&Term::bool(true)), least),
        }
    }

    fn expression(&mut self, term: &Term, least: Level) {
        if is_predicate(term) {
            self.put("bool");
            self.bracketed(true, |printer| printer.term(term, Level::Quantified));
        } else {
            self.term(term, least);
        }
    }

    fn term(&mut self, term: &Term, least: Level) {
        match term.kind() {
            Kind::Literal(value) => self.value(value, term.ty(), least),
            Kind::Var(var) => self.put(var.name()),
            Kind::Op(op, operands) => self.operation(term, *op, operands, least),
            Kind::Bind { binder, vars, condition, body } => self.binder(*binder, vars, condition, body, least),
            Kind::Let { var, value, body } => {
                self.term(&body.substitute(&[(var.clone(), value.clone())].into_iter().collect()), least);
            }
        }
    }

    fn value(&mut self, value: &Value, ty: &Type, least: Level) {
        match (value, ty) {
            (Value::Bool(truth), _) => self.put(if *truth { "TRUE" } else { "FALSE" }),
            (Value::Int(number), _) if number.sign() == num_bigint::Sign::Minus => {
                self.term(&Term::op(Op::Negate, [Term::int(-number)], Type::Int), least);
            }
            (Value::Int(number), _) => self.put(&number.to_string()),
            (Value::Element(index), Type::Given(carrier)) => match &carrier.elements {
                Some(names) => self.put(&names[*index as usize]),
                None => self.put(&format!("{}{}", carrier.name, index + 1)),
            },
            (Value::Pair(sides), Type::Pair(types)) => {
                let side = |value: &Value, ty: &Type| Term::literal(value.clone(), ty.clone());
                self.term(&Term::pair(side(&sides.0, &types.0), side(&sides.1, &types.1)), least);
            }
            (Value::Set(elements), _) if elements.is_empty() => self.spell(["∅", "{}"]),
            (Value::Set(elements), _) => {
                self.put("{");
                self.list(elements, |printer, element| printer.value(element, ty.element(), Level::Maplet));
                self.put("}");
            }
            (Value::Symbolic(set), _) => self.term(set, least),
            _ => unreachable!("Event-B has neither strings nor records"),
        }
    }

    fn operation(&mut self, term: &Term, op: Op, operands: &[Term], least: Level) {
        if let Some((spelling, level)) = infix(op) {
            return self.infix(op, spelling, level, operands, least);
        }
        match (op, operands) {
            (Op::Not, [inner]) => match inner.as_op().and_then(|(op, sides)| Some((op, denial(op)?, sides))) {
                Some((op, spelling, sides)) => self.infix(op, spelling, Level::Relation, sides, least),
                None => self.bracketed(least > Level::Negation, |printer| {
                    printer.spell(["¬", "not"]);
                    printer.predicate(inner, Level::Atom);
                }),
            },
            (Op::Negate, [inner]) => self.bracketed(least >= Level::Sum, |printer| {
                printer.spell(["−", "-"]);
                printer.expression(inner, Level::Atom);
            }),
            // A test for definedness, which the user did not write.
            (Op::If, [_, operand, _]) => deep(|| self.term(operand, least)),
            (Op::SetOf, []) => self.spell(["∅", "{}"]),
            (Op::SetOf, _) => {
                self.put("{");
                self.list(operands, |printer, element| printer.expression(element, Level::Maplet));
                self.put("}");
            }
            (Op::Universe, _) => self.universe(term.ty().element(), least),
            (Op::From, [low]) if *low == Term::int(0) => self.spell(["ℕ", "NAT"]),
            (Op::From, [low]) if *low == Term::int(1) => self.spell(["ℕ1", "NAT1"]),
            (Op::From, [low]) => {
                let number = Var::new("number", Type::Int, term.span());
                let above = Term::predicate(Op::LessEqual, [low.clone(), number.term()]);
                self.binder(Binder::Collect, std::slice::from_ref(&number), &above, &number.term(), least);
            }
            (Op::Identity, [set]) => self.bracketed(least > Level::Set, |printer| {
                printer.expression(set, Level::Interval);
                printer.spell([" ◁ id", " <| id"]);
            }),
            (Op::Inverse, [relation]) => {
                self.expression(relation, Level::Atom);
                self.spell(["∼", "~"]);
            }
            (Op::Apply | Op::Image, [relation, argument]) => {
                self.expression(relation, Level::Atom);
                self.put(if op == Op::Apply { "(" } else { "[" });
                deep(|| self.expression(argument, Level::Maplet));
                self.put(if op == Op::Apply { ")" } else { "]" });
            }
            _ => {
                match prefix(op) {
                    Some(spelling) => self.spell(spelling),
                    None => self.put(&format!("{op:?}")),
                }
                self.bracketed(true, |printer| {
                    printer.list(operands, |printer, part| printer.expression(part, Level::Maplet))
                });
            }
        }
    }

    fn infix(&mut self, op: Op, spelling: Spelling, level: Level, operands: &[Term], least: Level) {
        if operands.is_empty() {
            return self.predicate(&Term::bool(op == Op::And), least);
        }
        self.bracketed(least > level, |printer| {
            for (index, operand) in operands.iter().enumerate() {
                let chains = matches!(
                    op,
                    Op::Pair | Op::Union | Op::Product | Op::Override | Op::Add | Op::Subtract | Op::Multiply
                );
                let same = index == 0 && chains && operand.as_op().is_some_and(|(inner, _)| inner == op);
                let least = if same { level } else { tighter(level) };
                if index > 0 {
                    printer.put(" ");
                    printer.spell(spelling);
                    printer.put(" ");
                }
                if level < Level::Relation {
                    printer.predicate(operand, least)
                } else {
                    printer.expression(operand, least)
                }
            }
        });
    }

    fn universe(&mut self, ty: &Type, least: Level) {
        let all = |ty: &Type| Term::universe(ty.clone());
        let whole = Type::set(ty.clone());
        match ty {
            Type::Bool => self.put("BOOL"),
            Type::Int => self.spell(["ℤ", "INT"]),
            Type::Given(carrier) => self.put(&carrier.name),
            Type::Pair(sides) => self.term(&Term::op(Op::Product, [all(&sides.0), all(&sides.1)], whole), least),
            Type::Set(element) => {
                self.term(&Term::op(Op::Subsets { non_empty: false, finite: false }, [all(element)], whole), least);
            }
            Type::Str | Type::Record(_) => unreachable!("Event-B has neither strings nor records"),
        }
    }

    fn binder(&mut self, binder: Binder, vars: &[Var], condition: &Term, body: &Term, least: Level) {
        let is_set = binder == Binder::Collect;
        self.bracketed(least > Level::Quantified && !is_set, |printer| {
            printer.spell(match binder {
                Binder::ForAll => ["∀", "!"],
                Binder::Exists => ["∃", "#"],
                Binder::Collect => ["{", "{"],
                Binder::Lambda => ["λ", "%"],
                Binder::Union => ["⋃", "UNION "],
                Binder::Intersection => ["⋂", "INTER "],
                Binder::Sum | Binder::Product => unreachable!("Event-B has no sums or products over a set"),
            });
            if binder == Binder::Lambda {
                printer.term(&Term::tuple(vars), Level::Maplet);
            } else {
                printer.list(vars, |printer, var| printer.put(var.name()));
            }
            printer.spell(["·", "."]);
            match binder {
                Binder::ForAll if condition.as_bool() == Some(true) => printer.predicate(body, Level::Quantified),
                Binder::ForAll => printer.predicate(&condition.implies(body), Level::Quantified),
                Binder::Exists => printer.predicate(&Term::all([condition.clone(), body.clone()]), Level::Quantified),
                _ => {
                    printer.predicate(condition, Level::Implication);
                    printer.spell([" ∣ ", " | "]);
                    printer.expression(body, Level::Maplet);
                    printer.put(if is_set { "}" } else { "" });
                }
            }
        });
    }
}

fn is_predicate(term: &Term) -> bool {
    match term.kind() {
        Kind::Op(op, _) => {
            matches!(op, Op::Not | Op::Finite) || infix(*op).is_some_and(|found| found.1 <= Level::Relation)
        }
        Kind::Bind { binder, .. } => matches!(binder, Binder::ForAll | Binder::Exists),
        Kind::Let { body, .. } => deep(|| is_predicate(body)),
        Kind::Literal(_) | Kind::Var(_) => false,
    }
}

fn tighter(level: Level) -> Level {
    use Level::*;
    let order = [Implication, Connective, Negation, Relation, Maplet, Arrow, Set, Interval, Sum, Product, Power];
    order.into_iter().find(|&other| other > level).unwrap_or(Atom)
}

fn infix(op: Op) -> Option<(Spelling, Level)> {
    Some(match op {
        Op::Implies => (["⇒", "=>"], Level::Implication),
        Op::Iff => (["⇔", "<=>"], Level::Implication),
        Op::And => (["∧", "&"], Level::Connective),
        Op::Or => (["∨", "or"], Level::Connective),
        Op::Equal => (["=", "="], Level::Relation),
        Op::Less => (["<", "<"], Level::Relation),
        Op::LessEqual => (["≤", "<="], Level::Relation),
        Op::Member => (["∈", ":"], Level::Relation),
        Op::Subset => (["⊆", "<:"], Level::Relation),
        Op::StrictSubset => (["⊂", "<<:"], Level::Relation),
        Op::Pair => (["↦", "|->"], Level::Maplet),
        Op::Relations(arrow) => (arrow_spelling(arrow), Level::Arrow),
        Op::Union => (["∪", "\\/"], Level::Set),
        Op::Intersection => (["∩", "/\\"], Level::Set),
        Op::Difference => (["∖", "\\"], Level::Set),
        Op::Product => (["×", "**"], Level::Set),
        Op::Compose => ([";", ";"], Level::Set),
        Op::DirectProduct => (["⊗", "><"], Level::Set),
        Op::ParallelProduct => (["∥", "||"], Level::Set),
        Op::RestrictDomain => (["◁", "<|"], Level::Set),
        Op::SubtractDomain => (["⩤", "<<|"], Level::Set),
        Op::RestrictRange => (["▷", "|>"], Level::Set),
        Op::SubtractRange => (["⩥", "|>>"], Level::Set),
        // Rodin's own signs for this and for three arrows are private-use characters, which terminals do not show.
        Op::Override => (["<+", "<+"], Level::Set),
        Op::Interval => (["‥", ".."], Level::Interval),
        Op::Add => (["+", "+"], Level::Sum),
        Op::Subtract => (["−", "-"], Level::Sum),
        Op::Multiply => (["∗", "*"], Level::Product),
        Op::Divide => (["÷", "/"], Level::Product),
        Op::Modulo => (["mod", "mod"], Level::Product),
        Op::Power => (["^", "^"], Level::Power),
        _ => return None,
    })
}

fn arrow_spelling(Arrow { functional, total, injective, surjective }: Arrow) -> Spelling {
    match (functional, injective, total, surjective) {
        (false, _, false, false) => ["↔", "<->"],
        (false, _, true, false) => ["<<->", "<<->"],
        (false, _, false, true) => ["<->>", "<->>"],
        (false, _, true, true) => ["<<->>", "<<->>"],
        (true, false, false, false) => ["⇸", "+->"],
        (true, false, true, false) => ["→", "-->"],
        (true, false, false, true) => ["⤀", "+->>"],
        (true, false, true, true) => ["↠", "-->>"],
        (true, true, false, _) => ["⤔", ">+>"],
        (true, true, true, false) => ["↣", ">->"],
        (true, true, true, true) => ["⤖", ">->>"],
    }
}

fn denial(op: Op) -> Option<Spelling> {
    Some(match op {
        Op::Equal => ["≠", "/="],
        Op::Member => ["∉", "/:"],
        Op::Subset => ["⊈", "/<:"],
        Op::StrictSubset => ["⊄", "/<<:"],
        _ => return None,
    })
}

fn prefix(op: Op) -> Option<Spelling> {
    let word = |word| [word; 2];
    Some(match op {
        Op::Subsets { non_empty: false, finite: false } => ["ℙ", "POW"],
        Op::Subsets { non_empty: true, finite: false } => ["ℙ1", "POW1"],
        Op::Finite => word("finite"),
        Op::Card => word("card"),
        Op::Min => word("min"),
        Op::Max => word("max"),
        Op::Left => word("prj1"),
        Op::Right => word("prj2"),
        Op::UnionOf => word("union"),
        Op::IntersectionOf => word("inter"),
        Op::Domain => word("dom"),
        Op::Range => word("ran"),
        _ => return None,
    })
}
