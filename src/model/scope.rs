//! The sizes and limits under which a model is searched.

use std::collections::BTreeMap;

use super::{Carrier, Name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The size of each deferred set.
    pub sizes: BTreeMap<Name, u32>,
    pub maxint: i64,
    pub minint: i64,
}

impl Default for Scope {
    fn default() -> Self {
        Scope { sizes: BTreeMap::new(), maxint: i32::MAX.into(), minint: i32::MIN.into() }
    }
}

impl Scope {
    /// How many elements a given set has; `None` for a deferred set that this scope leaves open.
    pub fn size_of(&self, carrier: &Carrier) -> Option<u32> {
        carrier.elements.as_ref().map(|elements| elements.len() as u32).or(self.sizes.get(&carrier.name).copied())
    }
}
