//! Statements, packed states and observations.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use itertools::Itertools;
use lariat::eval::{Call, MachineSpace, Space, Step};
use lariat::model::{Observation, Scope, Value};
use lariat::support::Budget;
use lariat::temporal::Atom;

const INVARIANT: Atom = Atom(0);
const ILL_DEFINED: Atom = Atom(1);
const DEADLOCK: Atom = Atom(2);

fn space(clauses: &str) -> MachineSpace {
    let observations = [Observation::InvariantViolated, Observation::IllDefined, Observation::Deadlock];
    MachineSpace::new(&crate::machine(clauses), &Scope::default(), &observations, None)
}

fn initial_states(space: &MachineSpace) -> Vec<Vec<u8>> {
    let mut states = Vec::new();
    let mut keep = |_: &Step, state: &[u8]| {
        states.push(state.to_vec());
        ControlFlow::Continue(())
    };
    space.walker(&Budget::unlimited()).initial_states(&mut keep).unwrap();
    states
}

/// Every reachable state, with each step confirmed by a walker of its own.
fn reachable(space: &MachineSpace) -> BTreeSet<Vec<u8>> {
    let (mut pending, budget) = (initial_states(space), Budget::unlimited());
    let (mut seen, mut walker): (BTreeSet<Vec<u8>>, _) = (pending.iter().cloned().collect(), space.walker(&budget));
    assert!(pending.iter().all(|state| space.walker(&budget).confirms_initial(state, &[]) == Ok(true)));
    while let Some(state) = pending.pop() {
        let mut judge = space.walker(&budget);
        walker.enter(&state);
        judge.enter(&state);
        let mut follow = |step: &Step, target: &[u8]| {
            assert_eq!(judge.confirms(step, target), Ok(true));
            pending.extend(seen.insert(target.to_vec()).then(|| target.to_vec()));
            ControlFlow::Continue(())
        };
        walker.successors(true, &mut follow).unwrap();
    }
    seen
}

fn holds(space: &MachineSpace, atom: Atom, state: &[u8]) -> bool {
    let mut walker = space.walker(&Budget::unlimited());
    walker.enter(state);
    walker.holds(atom).unwrap()
}

/// The values of `x, y` that the statement can reach from `1, 2`, and whether it is ill-defined there.
fn outcomes(statement: &str) -> (String, bool) {
    let space = space(&format!(
        "VARIABLES x, y INVARIANT x : INTEGER & y : INTEGER INITIALISATION x, y := 1, 2 OPERATIONS op = BEGIN skip ; {statement} END"
    ));
    let (start, mut targets) = (initial_states(&space).remove(0), BTreeSet::new());
    let mut keep = |_: &Step, target: &[u8]| {
        targets.insert(space.unpack_state(target));
        ControlFlow::Continue(())
    };
    space.successors_by(0, &start, &Budget::unlimited(), &mut keep).unwrap();
    let print = |values: &Vec<Value>| {
        values.iter().map(|value| lariat::notation::b::print_value(value, &lariat::model::Type::Int)).join(",")
    };
    (targets.iter().map(print).join(" "), holds(&space, ILL_DEFINED, &start))
}

#[test]
fn statements_have_the_outcomes_of_the_b_book() {
    for (statement, expected, is_ill_defined) in [
        ("BEGIN x := y || y := x END", "2,1", false),
        ("x := y ; y := x", "2,2", false),
        ("BEGIN BEGIN x := 5 ; x := x + 1 END || y := x END", "6,1", false),
        ("BEGIN BEGIN x :: 5..6 ; x := x + y END || y := x END", "7,1 8,1", false),
        ("CHOICE x := 3 OR SELECT y = 0 THEN x := 4 END OR y := 9 END", "1,9 3,2", false),
        ("CHOICE x := 1 / 0 OR x := 7 END", "7,2", true),
        ("ANY z WHERE z : 0..2 THEN x := 6 / z END", "3,2 6,2", true),
        ("LET z BE z = x + y IN x := z END ; x : (x > x$0 & x < 6)", "4,2 5,2", false),
        ("IF x = 2 THEN y := 0 ELSIF x = 1 THEN y := 8 END", "1,8", false),
        ("ASSERT x = 2 THEN y := 0 END", "", true),
        ("VAR t IN t := x ; x := y ; y := t END", "2,1", false),
        ("VAR t IN IF x = 2 THEN t := 1 END ; y := t END", "", true),
        ("WHILE x < 9 DO x := x + 1 ; y := y + x INVARIANT x <= 9 VARIANT 9 - x END", "9,46", false),
        ("WHILE x < 3 DO x := x + 1 ; y :: {y, y * 10} INVARIANT x <= 3 VARIANT 3 - x END", "3,2 3,20 3,200", false),
        ("WHILE x < 9 DO x := x + 1 INVARIANT x < 9 VARIANT 9 - x END", "", true),
        (
            "VAR s IN s := {} ; WHILE x < 300 DO s := s \\/ {x * x} ; s := s - {x} ; x := x + 1 INVARIANT 1 = 1 VARIANT 300 - x END ; y := card(s) END",
            "300,282",
            false,
        ),
        ("WHILE x < 9 DO y := y + 1 INVARIANT x < 9 VARIANT 9 - x END", "", true),
        ("WHILE x < 9 DO x := x + 1 INVARIANT x <= 9 VARIANT 3 - x END", "", true),
    ] {
        assert_eq!(outcomes(statement), (expected.into(), is_ill_defined), "{statement}");
    }
}

#[test]
fn equal_values_make_equal_states() {
    let space = space(
        "VARIABLES s INVARIANT s <: INTEGER INITIALISATION s := {} OPERATIONS
         empty = s := 3..2; range = s := 1..100; filter = s := {x | x : 0..100 & x > 0};
         naturals = s := NATURAL; most = s := NATURAL - {5};
         again = s := NATURAL1 \\/ {0}",
    );
    assert_eq!(reachable(&space).len(), 4);
}

#[test]
fn a_cached_operation_keeps_what_it_writes_only_sometimes() {
    let space = space(
        "VARIABLES a, b INVARIANT a : BOOL & b : 0..3 INITIALISATION a := FALSE || b :: 0..3 OPERATIONS
         op = IF a = TRUE THEN b := 0 END",
    );
    let (mut walker, states) = (space.walker(&Budget::unlimited()), initial_states(&space));
    assert_eq!(states.len(), 4);
    for state in &states {
        walker.enter(state);
        let mut targets = Vec::new();
        let mut keep = |_: &Step, target: &[u8]| {
            targets.push(target.to_vec());
            ControlFlow::Continue(())
        };
        walker.successors(false, &mut keep).unwrap();
        assert_eq!(targets, std::slice::from_ref(state));
    }
}

#[test]
fn code_follows_the_constants_of_each_state() {
    let space = space(
        "CONSTANTS step, top, f PROPERTIES step : 1..3 & top : {6, 12} & f = %n.(n : NATURAL | IF n = 0 THEN 0 ELSE f(n - 1) + step END)
         VARIABLES x INVARIANT x <= top INITIALISATION x := 0 OPERATIONS r <-- up = SELECT x < top THEN x := x + f(1) || r := x END",
    );
    let states = reachable(&space);
    assert_eq!(states.len(), (7 + 4 + 3) + (13 + 7 + 5));
    assert_eq!(states.iter().filter(|state| holds(&space, DEADLOCK, state)).count(), 6);
}

#[test]
fn a_wide_choice_is_confirmed_without_enumeration() {
    let space = space(
        "VARIABLES x INVARIANT x < 999999999 INITIALISATION x := 0 OPERATIONS op(p) = PRE p : NAT THEN ANY z WHERE z : NAT THEN x := p + z END END",
    );
    let (budget, choice) = (Budget::unlimited(), space.machine().operations[0].body.declared().next().unwrap().clone());
    let target = space.pack_state(&[Value::int(2_000_000_000)], &budget).unwrap();
    let call = Call { operation: 0, arguments: vec![Value::int(500_000_000)], outputs: Vec::new() };
    let step = space.pack_step(&call, &[(choice, Value::int(1_500_000_000))], &budget).unwrap();
    let mut walker = space.walker(&budget);
    walker.enter(&initial_states(&space)[0]);
    assert_eq!(walker.confirms(&step, &target), Ok(true));
    assert_eq!(space.unpack_step(&step), call);
    assert!(holds(&space, INVARIANT, &target));
    let negative = space.pack_step(&Call { arguments: vec![Value::int(-1)], ..call }, &[], &budget).unwrap();
    assert_eq!(walker.confirms(&negative, &target), Ok(false));
}

#[test]
fn blame_names_the_conjunct_and_the_values_that_break_it() {
    let space = space(
        "VARIABLES f INVARIANT f : seq(INT) & !i.(i : 1..3 => !j.(j : 1..i => f(j) <= f(i))) INITIALISATION f := [1, 5, 4]",
    );
    let blame = space.blame(INVARIANT, &initial_states(&space)[0], &Budget::unlimited()).unwrap();
    assert_eq!(blame.clause.unwrap().predicate, space.machine().invariant[1].predicate);
    assert_eq!(blame.witnesses.into_iter().map(|(_, value)| value).collect_vec(), [Value::int(3), Value::int(2)]);
}

#[test]
fn a_very_long_conjunction_is_no_problem() {
    let conjuncts = (1..20_000).map(|bound| format!("x < {bound}")).join(" & ");
    let space = space(&format!(
        "VARIABLES x INVARIANT {conjuncts} INITIALISATION x := 0 OPERATIONS op = SELECT {conjuncts} THEN x := 1 END"
    ));
    assert_eq!(reachable(&space).iter().map(|state| holds(&space, INVARIANT, state)).collect_vec(), [false, true]);
}

#[test]
fn recursive_functions_unfold_on_demand() {
    for (definition, fact) in [
        (
            "%n.(n : NATURAL | IF n < 2 THEN n ELSE f(n - 1) + f(n - 2) END)",
            "f(90) = 2880067194370816120 & f : NATURAL --> NATURAL",
        ),
        ("{0 |-> 0} \\/ %n.(n : NATURAL1 | n + f(n - 1))", "f(10000) = 50005000"),
        ("{0 |-> 1} \\/ %n.(n : 1..5 | n * f(n - 1))", "ran(f) = {1, 2, 6, 24, 120}"),
    ] {
        let space = space(&format!("CONSTANTS f PROPERTIES f = {definition} & {fact}"));
        assert_eq!(initial_states(&space).len(), 1, "{definition}");
    }
}

#[test]
fn an_equation_that_does_not_unfold_is_only_an_equation() {
    for (properties, solutions) in [
        ("r : BOOL <-> BOOL & r = {x, y | y |-> x : r}", 8),
        ("r <: 1..2 & r = {x | x : 1..2 & x /: r}", 0),
        ("r : 1..3 --> 0..3 & r = %x.(x : 1..3 | r(x) + 1)", 0),
        ("r : 1..3 --> 0..3 & r = %x.(x : 1..3 | r(4 - x))", 16),
    ] {
        assert_eq!(
            initial_states(&space(&format!("CONSTANTS r PROPERTIES {properties}"))).len(),
            solutions,
            "{properties}"
        );
    }
}

#[test]
fn a_parameter_may_be_bounded_only_by_the_body() {
    let space = space(
        "VARIABLES x INVARIANT x : INTEGER INITIALISATION x := 0 OPERATIONS
         op(p) = ANY z WHERE p : 100..101 & z = p * 2 THEN x := z END",
    );
    assert_eq!(reachable(&space).len(), 3);
}

#[test]
fn values_on_both_sides_of_each_packing_limit_survive() {
    let space = space(
        "VARIABLES n, s, r INVARIANT n : INTEGER & s <: INTEGER & r : INTEGER <-> INTEGER
         INITIALISATION n, s, r := 0, {}, {} OPERATIONS
         number = SELECT n = 0 THEN n :: {-(2 ** 30) - 1, -(2 ** 30), 2 ** 30 - 1, 2 ** 30, 2 ** 70} END;
         set = SELECT s = {} THEN s :: {{62}, {63}, {64}, {-1}} END;
         pair = SELECT r = {} THEN r :: {{7 |-> 6}, {7 |-> 7}, {8 |-> 0}} END",
    );
    let states = reachable(&space);
    assert_eq!(states.iter().map(|state| space.unpack_state(state)).unique().count(), 6 * 5 * 4);
    assert!(
        states
            .iter()
            .all(|state| space.pack_state(&space.unpack_state(state), &Budget::unlimited()).as_ref() == Ok(state))
    );
}

#[test]
fn constants_of_every_type_are_packed() {
    let space = space(
        "CONSTANTS a, b, c, d, e PROPERTIES a = \"text\" & b = 2 ** 80 & c = (1 |-> NATURAL) & d = rec(x : 1, y : 2) & e = 1..5000
         VARIABLES x INVARIANT x : e INITIALISATION x := d'y",
    );
    let state = initial_states(&space).remove(0);
    assert_eq!(space.pack_state(&space.unpack_state(&state), &Budget::unlimited()), Ok(state));
}
