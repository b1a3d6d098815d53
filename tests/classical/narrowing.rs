//! `--prob-defaults` on choices that nothing bounds: every engine searches the same machine.

use fastrand::Rng;
use itertools::Itertools;
use lariat::engine::EngineChoice;
use lariat::job::Request;

use crate::{cases, check_with};

/// Whether `x` can be chosen to satisfy `condition` and then has the property `wanted`, and whether a limit is reported.
/// `None` if the engine cannot tell.
fn can_choose(condition: &str, wanted: &str, engine: EngineChoice) -> Option<(bool, bool)> {
    let machine = format!(
        "CONSTANTS ten, Rows PROPERTIES ten = 10 & Rows = struct(a: NATURAL, b: BOOL) VARIABLES n, done
         INVARIANT n : 0..20 & done = FALSE INITIALISATION n := 7 || done := FALSE OPERATIONS Grow = SELECT n < 8 THEN n := n + 1 END;
         Pick(x, y) = PRE y : INTEGER & {condition} THEN done := bool({wanted}) END"
    );
    let request = Request { engine, prob_defaults: true, ..crate::only("invariant") };
    let results = check_with(&machine, request);
    let is_limited = results.of("invariant").scope.as_ref().is_some_and(|scope| !scope.limits.is_empty());
    match &*results.says("invariant") {
        "proved" | "in scope" => Some((false, is_limited)),
        "refuted@1" | "refuted@2" => Some((true, is_limited)),
        "unknown" => None,
        _ => panic!("{engine:?} on {condition}, {wanted}: {results:?}"),
    }
}

const ENGINES: [EngineChoice; 2] = [EngineChoice::Explicit, EngineChoice::Ic3];

/// Each row has a condition, something that it allows, and something that it does not.
fn assert_choices(rows: &[[&str; 3]], is_limited: bool) {
    for ([condition, inside, outside], engine) in rows.iter().cartesian_product(ENGINES) {
        let found = [inside, outside].map(|wanted| can_choose(&format!("y = 0 & {condition}"), wanted, engine));
        assert_eq!(found, [Some((true, is_limited)), Some((false, is_limited))], "{engine:?} on {condition}");
    }
}

#[test]
fn a_missing_bound_is_minint_or_maxint() {
    let rows = [
        ["x /= 1", "x = -1", "x < -1 or x > 3"],
        ["x : NATURAL", "x = 3", "x > 3"],
        ["x > 20", "x = 21", "x > 21"],
        ["x + 2 > n", "x = 7", "x > 7"],
        ["not(x >= -ten)", "x = -11", "x < -11"],
        ["(x = 50 or x : NATURAL)", "x = 50", "x : 4..49"],
        ["x : NATURAL & (n = 8 => x = 30)", "x = 30", "x : 4..29"],
        ["x : STRING", "x = \"STRING2\"", "x = \"other\""],
        ["x <: NATURAL1", "x = 1..3", "4 : x"],
        ["x : seq(BOOL)", "size(x) = 3", "size(x) > 3"],
        ["x : 1..2 --> NATURAL & x(1) = 40", "x = [40, 3]", "x(2) : 4..39"],
        ["x : Rows", "x'a = 3", "x'a > 3"],
    ];
    assert_choices(&rows, true);
}

#[test]
fn a_bounded_choice_is_left_alone() {
    let rows = [
        ["x > 5 & x + x < 16", "x = 7", "x > 7"],
        ["x * x = 100", "x = -10", "x = 3"],
        ["x : NATURAL & x < n", "x = 7", "x = 8"],
        ["#z.(z : 1..2 & x = z + ten)", "x = 12", "x = 13"],
        ["x : 0..9 & #z.(z : 20..30 & z > x + 10)", "x = 9", "x = 10"],
        ["(n = 7 => x = 70) & (n /= 7 => x = 80)", "x = 80", "x = 3"],
        ["x : seq(BOOL) & size(x) = 5", "x(5) = TRUE", "size(x) = 3"],
    ];
    assert_choices(&rows, false);
    assert_eq!(can_choose("y = 0 & x + x + x = 60", "x = 20", EngineChoice::Explicit), Some((true, false)));
}

#[test]
fn constants_beyond_the_limits_are_still_found() {
    let machine = "CONSTANTS c PROPERTIES c : NATURAL & c mod 9 = 8 ASSERTIONS c < 8";
    for engine in [EngineChoice::Explicit, EngineChoice::Sat] {
        let request = Request { engine, prob_defaults: true, ..crate::only("assertions") };
        assert_eq!(check_with(machine, request).says("assertions"), "refuted@0");
    }
}

#[test]
fn limits_allow_nothing_that_the_model_forbids() {
    for set in ["1..4 -->> NATURAL", "NATURAL --> BOOL", "perm(NATURAL)", "STRING >->> 1..2"] {
        let machine = format!(
            "VARIABLES x INVARIANT x = FALSE INITIALISATION x := FALSE
             OPERATIONS Pick = ANY fs WHERE fs <: ({set}) & fs /= {{}} & !f.(f : fs => f : FIN(f)) THEN x := TRUE END"
        );
        let timeout_each = Some(std::time::Duration::from_secs(1));
        let request = Request { prob_defaults: true, timeout_each, ..crate::only("invariant") };
        assert!(!check_with(&machine, request).says("invariant").starts_with("refuted"), "{set}");
    }
}

#[test]
fn the_engines_agree_on_random_bounds() {
    let mut decided = 0;
    for seed in 0..cases(20) {
        let mut rng = Rng::with_seed(seed);
        let mut pick = |options: &[&'static str]| options[rng.usize(..options.len())];
        let mut atom = || {
            let left = pick(&["x", "x", "y", "x + 3", "y - n", "x + y", "2 * x", "-y"]);
            format!("{left} {} {}", pick(&["<", "<=", ">", ">=", "=", "/="]), pick(&["0", "2", "6", "-4", "n", "ten"]))
        };
        let condition = match seed % 3 {
            0 => format!("{} & {}", atom(), atom()),
            1 => format!("{} & ({} or {})", atom(), atom(), atom()),
            _ => format!("{} & {} & (n = 7 => {})", atom(), atom(), atom()),
        };
        let (condition, wanted) = (format!("x : INTEGER & {condition}"), atom());
        if let [Some(searched), Some(solved)] = ENGINES.map(|engine| can_choose(&condition, &wanted, engine)) {
            assert_eq!(searched, solved, "seed {seed}: {condition}, {wanted}");
            decided += 1;
        }
    }
    assert!(4 * decided >= 3 * cases(20), "only {decided} answers");
}
