//! Breadth-first search with symmetry and independent operations, against the same search without them.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use itertools::Itertools;
use lariat::engine::Finding;
use lariat::engine::explicit::{Target, search_breadth_first};
use lariat::eval::{Gap, MachineSpace, Replayed, Sink, Space, Step, Walker, replay};
use lariat::job::Question;
use lariat::model::{Observation, Scope};
use lariat::support::Budget;
use lariat::temporal::Atom;

use crate::{cases, machine};

/// A space that counts the states expanded and the transitions taken, and may hide what reduces them.
struct Metered<'a> {
    space: &'a MachineSpace,
    reduces: bool,
    work: [AtomicUsize; 2],
}

struct MeteredWalker<'a>(Box<dyn Walker + 'a>, &'a Metered<'a>);

impl Space for Metered<'_> {
    fn walker<'a>(&'a self, budget: &Budget) -> Box<dyn Walker + 'a> {
        Box::new(MeteredWalker(self.space.walker(budget), self))
    }

    fn action_name(&self, action: u32) -> String {
        self.space.action_name(action)
    }
}

impl Walker for MeteredWalker<'_> {
    fn initial_states(&mut self, sink: &mut Sink) -> Result<(), Gap> {
        self.0.initial_states(sink)
    }

    fn enter(&mut self, state: &[u8]) {
        self.0.enter(state);
    }

    fn successors(&mut self, labelled: bool, sink: &mut Sink) -> Result<(), Gap> {
        self.0.successors(labelled, sink)
    }

    fn successors_after(&mut self, last: u32, sink: &mut Sink) -> Result<(), Gap> {
        let Metered { reduces, work: [states, transitions], .. } = self.1;
        let sink = &mut |step: &Step, target: &[u8]| -> ControlFlow<()> {
            transitions.fetch_add(1, Ordering::Relaxed);
            sink(step, target)
        };
        states.fetch_add(1, Ordering::Relaxed);
        if *reduces { self.0.successors_after(last, sink) } else { self.0.successors(false, sink) }
    }

    fn representative(&mut self) -> Result<Option<Vec<u8>>, Gap> {
        if self.1.reduces { self.0.representative() } else { Ok(None) }
    }

    fn holds(&mut self, atom: Atom) -> Result<bool, Gap> {
        self.0.holds(atom)
    }

    fn step_holds(&mut self, atom: Atom, step: &Step, target: &[u8]) -> Result<bool, Gap> {
        self.0.step_holds(atom, step, target)
    }
}

/// The fewest steps to each observation, and the states and transitions that the search took beyond the first level.
fn search(clauses: &str, size: u32, bound: Option<usize>, reduces: bool) -> (Vec<Option<usize>>, [usize; 2]) {
    let (machine, budget) = (machine(clauses), Budget::new(None, 1, 1 << 30));
    let built_in = [Observation::InvariantViolated, Observation::Deadlock, Observation::IllDefined];
    let goals = machine.assertions.iter().map(|clause| Observation::Holds(clause.predicate.clone()));
    let observations = built_in.into_iter().chain(goals).collect_vec();
    let scope = Scope { sizes: [("S".into(), size)].into(), ..Scope::default() };
    let space = MachineSpace::new(&machine, &scope, &observations, None);
    let violations = (0..observations.len()).filter_map(|atom| Question::Never(Atom(atom)).violation()).collect_vec();
    let targets = violations.iter().map(|violation| Target { violation, budget: &budget }).collect_vec();
    let (metered, steps) =
        (Metered { space: &space, reduces, work: Default::default() }, Mutex::new(vec![None; targets.len()]));
    search_breadth_first(&metered, &targets, bound, &budget, &|index, finding| {
        if let Finding::Counterexample { path, .. } = finding {
            let replayed = replay(space.walker(&budget).as_mut(), &path, Some(&violations[index]));
            assert!(matches!(replayed, Ok(Replayed::Confirmed(_))), "{replayed:?}: {clauses}");
            steps.lock().unwrap()[index] = Some(path.steps.len());
        }
    });
    (steps.into_inner().unwrap(), metered.work.map(AtomicUsize::into_inner))
}

const COLLECT: &str =
    "VARIABLES s INVARIANT s <: S INITIALISATION s := {} OPERATIONS Add(p) = PRE p : S THEN s := s \\/ {p} END";

#[test]
fn one_state_of_each_orbit_is_expanded() {
    let expanded = |start: &str, reduces| search(&format!("{start} {COLLECT}"), 8, None, reduces).1[0];
    assert_eq!([false, true].map(|reduces| expanded("SETS S", reduces)), [255, 8]);
    assert_eq!(expanded("SETS S CONSTANTS c PROPERTIES c : S", true), 2 * 8 - 1);
    assert_eq!(expanded("SETS S = {a, b, c, d}", true), 4);
    assert_eq!(expanded("SETS S = {a, b, c, d} ASSERTIONS a : s & a /: s", true), 2 * 4 - 1);
}

#[test]
fn independent_operations_lead_to_each_state_once() {
    let counter = |name| format!("Up_{name} = SELECT {name} < 3 THEN {name} := {name} + 1 END");
    let clauses = format!(
        "VARIABLES a, b, c INVARIANT a + b + c < 10 INITIALISATION a, b, c := 0, 0, 0 OPERATIONS {}",
        ["a", "b", "c"].map(counter).join("; ")
    );
    let steps = vec![None, Some(9), None];
    assert_eq!(search(&clauses, 1, None, false), (steps.clone(), [63, 3 * 3 * 16 - 3]));
    assert_eq!(search(&clauses, 1, None, true), (steps, [63, 63 - 3]));
}

fn random_machine(rng: &mut Rng) -> String {
    const PROPERTIES: [&str; 5] = [
        "c : S & k = {}",
        "c : S & k = {c |-> c}",
        "c : S & k : S >->> S & k(c) = c",
        "c : S & k : {c} --> S",
        "c : S & k = S * {c}",
    ];
    const TESTS: [&str; 20] = [
        "a : s",
        "a = c",
        "s <: t",
        "s /\\ t = {}",
        "card(s) = n",
        "card(t) > 1",
        "a : dom(f)",
        "f(a) = c",
        "f[s] = t",
        "f~ = f",
        "(f ; k) = f",
        "e0 : ran(g)",
        "card(ran(g)) > 1",
        "size(q) = m",
        "ran(q) = s",
        "n = m",
        "n + m < 3",
        "r'x : k[t]",
        "s : u",
        "card(union(u)) > n",
    ];
    const EFFECTS: [&str; 18] = [
        "a := p",
        "s := s \\/ {p}",
        "s := S - s",
        "t := t \\/ {p}",
        "t := k[s] - {p}",
        "f(a) := p",
        "f := {p} <<| f~",
        "g(p) :: E",
        "g(a) := e1",
        "q := q <- p",
        "q := tail(q)",
        "n := (n + 1) mod 3",
        "m := (m + 1) mod 3",
        "m := n",
        "r := rec(x: p, y: n)",
        "u := u \\/ {s}",
        "IF p = a THEN n := 0 ELSE t := {p} END",
        "a, s := p, {a}",
    ];
    let test = |rng: &mut Rng| format!("{}({})", if rng.bool() { "not" } else { "" }, TESTS[rng.usize(..TESTS.len())]);
    let operation = |index, rng: &mut Rng| {
        let guard = if rng.u8(..3) == 0 { test(rng) } else { "p = p".into() };
        format!("Op{index}(p) = PRE p : S & {guard} THEN {} END", EFFECTS[rng.usize(..EFFECTS.len())])
    };
    let operations = (0..rng.u8(2..6)).map(|index| operation(index, rng)).join("; ");
    let goals = (0..8).map(|_| (0..rng.u8(1..4)).map(|_| test(rng)).join(" & ")).join("; ");
    let scope =
        if rng.u8(..4) == 0 { format!("DEFINITIONS SCOPE == {} or {}", test(rng), test(rng)) } else { String::new() };
    format!(
        "SETS S; E = {{e0, e1, e2, e3}} CONSTANTS c, k PROPERTIES k : S <-> S & {} VARIABLES a, s, t, f, g, q, n, m, r, u {scope}
         INVARIANT a : S & s <: S & t <: S & f : S <-> S & g : S +-> E & q : seq(S) & n : NAT & m : NAT
           & r : struct(x: S, y: NAT) & u <: POW(S) & ({} or {}) ASSERTIONS {goals}
         INITIALISATION a, s, t, f, g, q, n, m, r, u := c, {{}}, {{}}, {{}}, {{}}, [], 0, 1, rec(x: c, y: 0), {{}} OPERATIONS {operations}",
        PROPERTIES[rng.usize(..PROPERTIES.len())],
        test(rng),
        test(rng),
    )
}

#[test]
fn reduced_search_finds_the_same_shortest_paths() {
    let mut expanded = [0, 0];
    for seed in 0..cases() {
        let mut rng = Rng::with_seed(seed);
        let (clauses, size) = (random_machine(&mut rng), rng.u32(2..4));
        let [plain, reduced] = [false, true].map(|reduces| search(&clauses, size, Some(7 - size as usize), reduces));
        assert_eq!(plain.0, reduced.0, "seed {seed}, size {size}: {clauses}");
        expanded = [expanded[0] + plain.1[0], expanded[1] + reduced.1[0]];
    }
    assert!(2 * expanded[1] < expanded[0], "{expanded:?}");
}
