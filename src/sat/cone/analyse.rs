//! What follows from a conflict: a learnt clause, or the assumptions to blame.

use super::ConeSolver;
use super::clauses::{Kind, Reference};
use crate::sat::Literal;

const MINIMISATION_DEPTH: usize = 200;
/// On a deep unrolling, most of what a long jump undoes is redone at once. Beyond this many levels, the solver goes
/// back only one (after Nadel and Ryvchin, "Chronological Backtracking", 2018). The literal then stands higher than it
/// could, and later backtracking may leave it unpropagated; it is still watched, so no conflict is missed.
const LONGEST_JUMP: u32 = 100;

impl ConeSolver {
    pub(super) fn unmark(&mut self) {
        self.marked.drain(..).for_each(|literal| self.seen[literal.node()] = false);
    }

    /// Marks a literal above level 0, and tells whether that is new.
    #[inline]
    fn mark(&mut self, literal: Literal) -> bool {
        let new = !self.seen[literal.node()] && self.trail.level(literal) > 0;
        if new {
            self.seen[literal.node()] = true;
            self.marked.push(literal);
        }
        new
    }

    /// Learns the clause of the first unique implication point, and jumps back to where it propagates.
    pub(super) fn learn(&mut self, conflict: Reference) {
        self.conflicts = self.conflicts.wrapping_add(1);
        let mut learnt = std::mem::take(&mut self.buffer);
        learnt.clear();
        learnt.push(Literal::FALSE);
        let level = self.trail.levels.len() as u32;
        let (mut clause, mut open, mut position) = (conflict, 0, self.trail.literals.len());
        loop {
            self.store.touch(clause);
            for index in 0..self.store.literals(clause).len() {
                let literal = self.store.literals(clause)[index];
                if self.mark(literal) {
                    self.order.bump(literal.node());
                    if self.trail.level(literal) == level { open += 1 } else { learnt.push(literal) }
                }
            }
            position -= 1;
            while !self.seen[self.trail.literals[position].node()] {
                position -= 1;
            }
            learnt[0] = !self.trail.literals[position];
            open -= 1;
            match self.trail.causes[learnt[0].node()].reason {
                Some(reason) if open > 0 => clause = reason,
                _ => break,
            }
        }
        let levels = learnt.iter().fold(0u64, |levels, &literal| levels | 1 << (self.trail.level(literal) % 64));
        let asserted = learnt[0];
        learnt.retain(|&literal| literal == asserted || !self.is_implied(literal, levels, MINIMISATION_DEPTH));
        self.work += self.marked.len();
        self.unmark();
        learnt[1..].sort_unstable_by_key(|&literal| std::cmp::Reverse(self.trail.level(literal)));
        let glue = learnt.chunk_by(|&a, &b| self.trail.level(a) == self.trail.level(b)).count();
        self.backtrack(match learnt.get(1).map(|&literal| self.trail.level(literal)) {
            None => 0,
            Some(lowest) if level - lowest > LONGEST_JUMP => level - 1,
            Some(lowest) => lowest,
        } as usize);
        let temporary = self.activation.is_some_and(|activation| learnt.contains(&!activation));
        let kind = if temporary { Kind::Temporary } else { Kind::Learnt };
        let reason = (learnt.len() > 1).then(|| self.store.add(&learnt, kind, glue));
        self.trail.assign(asserted, reason);
        self.order.decay();
        self.buffer = learnt;
    }

    /// Whether the marked literals alone force this one. `levels` has a bit for each of their levels, modulo 64.
    fn is_implied(&mut self, literal: Literal, levels: u64, depth: usize) -> bool {
        let cause = self.trail.causes[literal.node()];
        let Some(reason) = cause.reason.filter(|_| depth > 0 && levels >> (cause.level % 64) & 1 == 1) else {
            return false;
        };
        for index in 0..self.store.literals(reason).len() {
            let other = self.store.literals(reason)[index];
            if other.node() != literal.node() && !self.seen[other.node()] && self.trail.level(other) > 0 {
                if self.poisoned[other.node()] == self.conflicts || !self.is_implied(other, levels, depth - 1) {
                    self.poisoned[other.node()] = self.conflicts;
                    return false;
                }
                self.mark(other);
            }
        }
        true
    }

    pub(super) fn blame_conflict(&mut self, conflict: Reference) {
        self.mark_all(conflict);
        self.mark_causes();
    }

    pub(super) fn blame_assumption(&mut self, assumption: Literal) {
        self.refused = Some(assumption);
        self.mark(assumption);
        self.mark_causes();
    }

    fn mark_all(&mut self, clause: Reference) {
        for index in 0..self.store.literals(clause).len() {
            self.mark(self.store.literals(clause)[index]);
        }
    }

    fn mark_causes(&mut self) {
        let mut next = 0;
        while let Some(literal) = self.marked.get(next) {
            next += 1;
            if let Some(reason) = self.trail.causes[literal.node()].reason {
                self.mark_all(reason);
            }
        }
    }
}
