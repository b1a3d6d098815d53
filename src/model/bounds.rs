//! What one conjunct says about the range of an integer.

use super::{Op, Term, Type};

/// The inclusive bounds on the integer `target` that are all that `conjunct` says.
pub fn bounds_on(target: &Term, conjunct: &Term) -> Option<(Option<Term>, Option<Term>)> {
    let (op, [a, b]) = conjunct.as_op().filter(|_| *target.ty() == Type::Int)? else { return None };
    let (is_left, other) = if a == target {
        (true, b.clone())
    } else if b == target {
        (false, a.clone())
    } else {
        return None;
    };
    Some(match (op, is_left) {
        (Op::Equal, _) => (Some(other.clone()), Some(other)),
        (Op::LessEqual, true) => (None, Some(other)),
        (Op::LessEqual, false) => (Some(other), None),
        (Op::Less, true) => (None, Some(Term::op(Op::Subtract, [other, Term::int(1)], Type::Int))),
        (Op::Less, false) => (Some(other.successor()), None),
        (Op::Member, true) => match other.as_op()? {
            (Op::Interval, [low, high]) => (Some(low.clone()), Some(high.clone())),
            (Op::From, [low]) => (Some(low.clone()), None),
            _ => return None,
        },
        _ => return None,
    })
}
