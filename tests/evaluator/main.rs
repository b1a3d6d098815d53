//! The evaluator, on formulas and machines written in classical B.

mod machines;
mod operators;
mod random;
mod reduction;
mod solving;

use std::ops::ControlFlow;

use lariat::eval::{Bindings, Evaluator, Failure, Gap};
use lariat::model::{Machine, Scope, Value};
use lariat::notation::b::{self, Classical, print_value};
use lariat::notation::{Dialect, Expect, Query, Reading};
use lariat::support::{Budget, Sources};

fn read(text: &str) -> Reading {
    let sources = Sources::default();
    let query = Query { expect: Expect::Anything, allow_free: true, ..Query::default() };
    let span = sources.add("formula", text.as_bytes()).whole();
    Classical::default().read(&sources, span, query).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn machine(clauses: &str) -> Machine {
    let sources = Sources::default();
    let file = sources.add("M.mch", format!("MACHINE M {clauses} END").as_bytes());
    b::load(&sources, &file, &Budget::new(None, 1, 1 << 30)).unwrap_or_else(|error| panic!("{clauses}: {error}")).0
}

fn cases() -> u64 {
    std::env::var("LARIAT_CASES").map_or(300, |count| count.parse().unwrap())
}

fn evaluator(scope: &Scope) -> Evaluator {
    Evaluator::new(scope, &Budget::unlimited())
}

fn value(text: &str) -> Result<Value, Failure> {
    evaluator(&Scope::default()).value(&read(text).term, &Bindings::default())
}

/// Checks that each line is a true predicate.
fn assert_true(lines: &str) {
    let failed: Vec<String> = lines_of(lines)
        .filter_map(|line| {
            Some(value(line)).filter(|got| *got != Ok(Value::Bool(true))).map(|got| format!("{line}: {got:?}"))
        })
        .collect();
    assert!(failed.is_empty(), "{failed:#?}");
}

fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// The solutions for the free identifiers, each as text, sorted.
fn solutions_in(scope: &Scope, text: &str) -> Result<Vec<String>, Gap> {
    let (Reading { term, free }, mut found) = (read(text), Vec::new());
    evaluator(scope).solutions(&free, &term, &Bindings::default(), &mut |values| {
        found.push(values.to_vec());
        ControlFlow::Continue(())
    })?;
    found.sort();
    let print = |values: &Vec<Value>| {
        values.iter().zip(&free).map(|(value, var)| print_value(value, var.ty())).collect::<Vec<_>>()
    };
    Ok(found.iter().map(|values| print(values).join(" ")).collect())
}
