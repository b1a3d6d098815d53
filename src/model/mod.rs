//! What notations turn into: typed set theory with guarded actions, and networks of labelled transition systems.

mod bounds;
mod build;
mod carriers;
mod cases;
mod definedness;
mod enumeration;
mod kripke;
mod machine;
mod narrowing;
pub mod network;
mod observation;
mod recursion;
mod rewrite;
mod scope;
mod sequent;
mod statement;
mod term;
mod transition;
mod traverse;
mod types;
mod value;

pub use bounds::bounds_on;
pub use definedness::Condition;
pub use enumeration::Enumeration;
pub use kripke::Kripke;
pub use machine::{Clause, Machine, Operation, TemporalAssertion};
pub use narrowing::Narrowed;
pub use observation::{Observation, OperationPattern};
pub use rewrite::Rewriter;
pub use scope::Scope;
pub use sequent::{Definedness, Hypothesis, Sequent};
pub use statement::Statement;
pub use term::{Arrow, Binder, Kind, Op, Term, Var};
pub use transition::{Duty, Loops, Transition};
pub use types::{Carrier, Name, Type};
pub use value::Value;
