//! Seeded random formulas, each evaluated in two ways that share little code.

use fastrand::Rng;
use itertools::Itertools;
use lariat::eval::{Bindings, Failure};
use lariat::model::{Scope, Value};

use crate::{cases, evaluator, read, value};

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// Replaces each capital letter that `expand` knows, from left to right.
fn fill(form: &str, mut expand: impl FnMut(char) -> Option<String>) -> String {
    form.chars().map(|letter| expand(letter).map_or(letter.to_string(), |text| format!("({text})"))).collect()
}

/// `S` is a set of elements, `R` a relation on them, and `P` a predicate. An element is `@` and a digit.
fn algebra(rng: &mut Rng, sort: char, depth: u32) -> Option<String> {
    let forms: &[&str] = match sort {
        'S' if depth == 0 => {
            return Some(format!("{{{}}}", (0..rng.u32(1..5)).map(|_| format!("@{}", rng.u32(..8))).join(",")));
        }
        'R' if depth == 0 => {
            return Some(format!(
                "{{{}}}",
                (0..rng.u32(1..9)).map(|_| format!("@{} |-> @{}", rng.u32(..8), rng.u32(..8))).join(",")
            ));
        }
        'S' => &["S \\/ S", "S /\\ S", "S - S", "dom(R)", "ran(R)", "R[S]", "R[{@3}]"],
        'R' => &[
            "R \\/ R",
            "R - R",
            "R~",
            "R ; R",
            "S <| R",
            "S <<| R",
            "R |> S",
            "R |>> S",
            "R <+ R",
            "S * S",
            "id(S)",
            "closure1(R)",
        ],
        'P' => &[
            "S <: S",
            "R <: R",
            "R = R",
            "@2 : S",
            "@1 |-> @2 : R",
            "R : S +-> S",
            "R : dom(R) >+> ran(R)",
            "@5 : dom(R)",
        ],
        _ => return None,
    };
    Some(fill(pick(rng, forms), |sort| {
        let depth = rng.u32(..depth.max(1));
        algebra(rng, sort, depth)
    }))
}

/// Bit masks and sorted lists, of small and of large values, must all give the same answers.
#[test]
fn all_representations_agree() {
    for seed in 0..cases() {
        let mut rng = Rng::with_seed(seed);
        let form =
            format!("bool({}) |-> card({})", algebra(&mut rng, 'P', 3).unwrap(), algebra(&mut rng, 'R', 3).unwrap());
        let expected = value(&form.replace('@', ""));
        assert!(expected.is_ok(), "{form}");
        for element in ["1", "-10000000000", "10000000000000000000000"] {
            assert_eq!(value(&form.replace('@', element)), expected, "{form} with {element}");
        }
    }
}

/// `P` is a predicate, `N` a number and `S` a set, over the integers `x` and `y` or the function `f`.
fn formula(rng: &mut Rng, sort: char, depth: u32, leaves: &[&str]) -> Option<String> {
    let forms: &[&str] = match sort {
        'N' if depth == 0 && rng.u32(..3) == 0 => return Some(rng.i32(-2..6).to_string()),
        'N' if depth == 0 => leaves,
        'N' => &["N + N", "N - N", "N * N", "N / N", "N mod N", "{1 |-> 2, 2 |-> 30, 4 |-> -1}(N)", "card(S)"],
        'S' => &["N..N", "{N, N}", "{1, 5, 20}", "(1..25) - {N}", "{1 |-> 2, 1 |-> 4, 3 |-> 0}[{N}]"],
        'P' if depth == 0 || rng.bool() => {
            &["N = N", "N < N", "N <= N", "N /= N", "N : S", "N |-> N : {1 |-> 2, 3 |-> 0, 3 |-> 3}", "{N} <: S"]
        }
        'P' => &["P & P", "P or P", "P => P", "not(P)", "P <=> P", "#z.(z : S & z = N)", "!z.(z : S => z < N)"],
        _ => return None,
    };
    Some(fill(pick(rng, forms), |sort| {
        let depth = rng.u32(..depth.max(1));
        formula(rng, sort, depth, leaves)
    }))
}

fn conjunction(rng: &mut Rng, leaves: &[&str]) -> String {
    (0..rng.u32(1..4)).map(|_| format!("({})", formula(rng, 'P', 3, leaves).unwrap())).join(" & ")
}

/// Compares the planner with testing `condition` on every tuple of `candidates`.
fn assert_solved_like_brute_force(names: &str, range: &str, condition: &str, candidates: &str) {
    let condition = format!("{range} & {condition}");
    let (reading, evaluator) = (read(&condition), evaluator(&Scope::default()));
    let Ok(Value::Set(candidates)) = value(candidates) else { panic!("{candidates}") };
    let (mut solutions, mut is_ill_defined) = (Vec::new(), false);
    for candidate in candidates.iter() {
        let values = if let Value::Pair(sides) = candidate {
            vec![sides.0.clone(), sides.1.clone()]
        } else {
            vec![candidate.clone()]
        };
        match evaluator.truth(&reading.term, &reading.free.iter().cloned().zip(values.clone()).collect()) {
            Ok(truth) => solutions.extend(truth.then_some(values)),
            Err(failure) => is_ill_defined = matches!(failure, Failure::IllDefined(_)),
        }
    }
    let mut found = Vec::new();
    let ended = evaluator.solutions(&reading.free, &reading.term, &Bindings::default(), &mut |values| {
        found.push(values.to_vec());
        std::ops::ControlFlow::Continue(())
    });
    found.sort();
    assert_eq!((ended, &found), (Ok(()), &solutions), "{condition}");
    let outcome = |text: String| value(&text).map_err(|failure| matches!(failure, Failure::IllDefined(_)));
    let exists =
        if solutions.is_empty() && is_ill_defined { Err(true) } else { Ok(Value::Bool(!solutions.is_empty())) };
    assert_eq!(outcome(format!("#({names}).({condition})")), exists, "{condition}");
    let count = if is_ill_defined { Err(true) } else { Ok(Value::int(solutions.len())) };
    assert_eq!(outcome(format!("SIGMA({names}).({condition} | 1)")), count, "{condition}");
}

#[test]
fn the_planner_finds_every_solution_and_every_ill_defined_instance() {
    for seed in 0..cases() {
        let condition = conjunction(&mut Rng::with_seed(seed), &["x", "y"]);
        assert_solved_like_brute_force("x, y", "x : -3..30 & y : -14..14", &condition, "(-3..30) * (-14..14)");
    }
}

#[test]
fn pointwise_search_finds_every_function() {
    for seed in 0..cases() {
        let mut rng = Rng::with_seed(seed);
        let set = pick(
            &mut rng,
            &["1..4 --> 0..3", "1..3 +-> 0..4", "1..4 >+> 1..3", "1..5 -->> 1..3", "iseq(1..5)", "1..3 <-> 1..3"],
        );
        let ground = conjunction(&mut rng, &["f(1)", "f(2)", "f(f(3))", "card(f[{2}])", "card(f)"]);
        let instance = formula(&mut rng, 'P', 2, &["f(i)", "i", "f(1)"]).unwrap();
        let range = pick(&mut rng, &["i : dom(f)", "i : 2..3", "i : ran(f)", "i : 1..3 & i |-> 2 : f"]);
        let condition = if rng.bool() { ground } else { format!("!i.({range} => ({instance}))") };
        assert_solved_like_brute_force("f", &format!("f : {set}"), &condition, set);
    }
}
