//! The given sets in a type.

use std::sync::Arc;

use super::{Carrier, Type};
use crate::support::deep;

impl Type {
    pub fn each_carrier(&self, visit: &mut impl FnMut(&Arc<Carrier>)) {
        match self {
            Type::Bool | Type::Int | Type::Str => {}
            Type::Given(carrier) => visit(carrier),
            Type::Pair(sides) => deep(|| [&sides.0, &sides.1].into_iter().for_each(|side| side.each_carrier(visit))),
            Type::Set(element) => deep(|| element.each_carrier(visit)),
            Type::Record(fields) => deep(|| fields.iter().for_each(|field| field.1.each_carrier(visit))),
        }
    }

    /// Whether the values of this type depend on the scope's sizes.
    pub fn has_deferred_set(&self) -> bool {
        let mut found = false;
        self.each_carrier(&mut |carrier| found |= carrier.elements.is_none());
        found
    }

    pub fn map_carriers(&self, map: &impl Fn(&Arc<Carrier>) -> Arc<Carrier>) -> Type {
        deep(|| match self {
            Type::Bool | Type::Int | Type::Str => self.clone(),
            Type::Given(carrier) => Type::Given(map(carrier)),
            Type::Pair(sides) => Type::pair(sides.0.map_carriers(map), sides.1.map_carriers(map)),
            Type::Set(element) => Type::set(element.map_carriers(map)),
            Type::Record(fields) => {
                Type::Record(fields.iter().map(|(name, ty)| (name.clone(), ty.map_carriers(map))).collect())
            }
        })
    }
}
