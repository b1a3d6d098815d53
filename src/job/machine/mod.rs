//! The jobs on a B or Event-B machine.

mod atoms;
mod bounds;
mod cbc;
mod check;
mod examine;
mod facts;
mod induction;
mod model;
mod obligations;
mod partial;
mod properties;
mod repair;
mod setup;
mod sizes;
mod start;
mod subject;
mod symbolic;
mod tally;

pub use model::MachineModel;
