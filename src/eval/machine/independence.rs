//! Operations that commute, because neither writes what the other reads or writes.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::model::{Machine, Term, Var};

struct Access {
    /// What it reads or writes.
    touched: BTreeSet<Var>,
    written: BTreeSet<Var>,
    awake: OnceLock<FixedBitSet>,
}

pub struct Independence {
    operations: Vec<Access>,
    /// For each variable, the operations that touch it, and those that write it.
    users: FxHashMap<Var, [Vec<usize>; 2]>,
}

impl Independence {
    pub fn new(machine: &Machine) -> Independence {
        // A step is taken only inside the search scope, which is thus a part of every guard.
        let everywhere: BTreeSet<Var> = machine.search_scope.iter().flat_map(Term::free_vars).collect();
        let operations = machine.operations.iter().map(|operation| Access {
            touched: &(&operation.body.touched() | &operation.guard.free_vars()) | &everywhere,
            written: operation.body.written(),
            awake: OnceLock::new(),
        });
        let mut independence = Independence { operations: operations.collect(), users: FxHashMap::default() };
        for (index, access) in independence.operations.iter().enumerate() {
            for (role, vars) in [&access.touched, &access.written].into_iter().enumerate() {
                vars.iter().for_each(|var| independence.users.entry(var.clone()).or_default()[role].push(index));
            }
        }
        independence
    }

    /// All operations but the earlier ones that commute with `last`.
    pub fn awake_after(&self, last: usize) -> &FixedBitSet {
        let Access { touched, written, awake } = &self.operations[last];
        awake.get_or_init(|| {
            let mut awake = FixedBitSet::with_capacity(self.operations.len());
            awake.insert_range(last..);
            awake.extend(written.iter().flat_map(|var| &self.users[var][0]).copied());
            awake.extend(touched.iter().flat_map(|var| &self.users[var][1]).copied());
            awake
        })
    }
}
