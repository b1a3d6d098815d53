//! Inputs far larger than people write.

use itertools::Itertools;

use crate::program::Scratch;

const LONG: usize = 100_000;

fn verdicts(file: &str, text: &str, arguments: &[&str]) -> Vec<String> {
    Scratch::with(&[(file, text)]).verdicts(&[arguments, &[file, "--timeout", "0"]].concat())
}

#[test]
fn a_hundred_thousand_conjuncts_are_checked() {
    let conjuncts = (0..LONG).map(|value| format!("x /= {}", LONG - value)).join(" & ");
    let machine =
        format!("MACHINE m VARIABLES x INVARIANT {conjuncts} INITIALISATION x := 0 OPERATIONS a = x := 1 END");
    assert_eq!(verdicts("m.mch", &machine, &["check", "--only", "invariant"]), ["refuted@1"]);
}

#[test]
fn a_large_kripke_file_is_read_within_a_small_memory_cap() {
    let states = (0..LONG).map(|state| format!("s{state}")).collect_vec();
    let steps = states.iter().tuple_windows().map(|(from, to)| format!("{from} -> {to}\n{to} -> {from}")).join("\n");
    let text = format!("States: [{}]\nInitial: [s0]\n{steps}\nProperty: X s1", states.join(", "));
    assert_eq!(verdicts("m.kripke", &text, &["check", "--engine", "explicit", "--memory", "100M"]), ["proved"]);
}
