//! Recent steps out of the frames, kept to answer later questions without a solver.
//!
//! Most attempts to drop a literal or to push a lemma fail, often because of a step that has been seen before. Steps
//! are stored 64 to a word, so one pass over a cube tests them all.

use super::transition::Transition;
use crate::circuit::{Lanes, Lit, Node, System};
use crate::sat::{Literal, LocalSolver};

const WORDS: usize = 32;
/// New steps can be used once they are simulated, which is done for up to this many together.
const BATCH: usize = 8;
/// How many gates may be simulated for each variable that the solver has assigned. That is about a fifth of its time,
/// and keeps samples from slowing down a proof that looks at a small part of a large circuit.
const GATES_PER_ASSIGNMENT: usize = 5;

/// One bit for each step.
type Steps = [u64; WORDS];

/// A latch or an input.
struct Leaf {
    variable: Literal,
    meaning: Lit,
    /// Its value where the solver leaves it open. Lemmas keep the initial states, so a reset is likely to last.
    default: bool,
    /// Its values in the steps that are being collected.
    word: u64,
}

pub struct Samples<'a> {
    lanes: Lanes<'a>,
    leaves: Vec<Leaf>,
    /// Each variable that cubes are made of, with its meaning.
    bits: Vec<(Literal, Lit)>,
    has_gates: bool,
    /// By variable: a bit's values before and after each step.
    before: Vec<Steps>,
    after: Vec<Steps>,
    /// For each step, a frame that has its first state, as have all later frames.
    levels: Vec<usize>,
    simulated: Steps,
    /// The place of the next step, which replaces the oldest.
    next: usize,
    /// The place of the newest step, until it is simulated.
    waiting: Option<usize>,
    /// What a step costs, and what has been saved up for one, in simulated gates.
    price: usize,
    credit: usize,
}

impl<'a> Samples<'a> {
    pub fn new(system: &'a System, transition: &Transition) -> Self {
        let is_leaf = |&&variable: &&Literal| system.aig.node(transition.meaning(variable).node()) == Node::Leaf;
        let leaf = |&variable: &Literal| Leaf {
            variable,
            meaning: transition.meaning(variable),
            default: transition.is_never_initial(!variable),
            word: 0,
        };
        let variables = transition.bits.iter().map(|bit| bit.node() + 1).max().unwrap_or(0);
        Samples {
            lanes: Lanes::new(system),
            leaves: transition.bits.iter().chain(&transition.inputs).filter(is_leaf).map(leaf).collect(),
            bits: transition.bits.iter().map(|&bit| (bit, transition.meaning(bit))).collect(),
            has_gates: !transition.bits.iter().all(|bit| is_leaf(&bit)),
            before: vec![[0; WORDS]; variables],
            after: vec![[0; WORDS]; variables],
            levels: vec![0; 64 * WORDS],
            simulated: [0; WORDS],
            next: 0,
            waiting: None,
            price: transition.bits.len() + transition.inputs.len() + 2 * system.aig.node_count() / BATCH,
            credit: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        2 * self.before.len() * size_of::<Steps>()
    }

    /// Notes the step in the model of a frame's solver.
    pub fn record(&mut self, level: usize, solver: &dyn LocalSolver) {
        self.credit += solver.assigned().map_or(self.price, |assigned| assigned * GATES_PER_ASSIGNMENT);
        if self.credit < self.price {
            return;
        }
        self.credit = 0;
        let (word, lane) = (self.next / 64, self.next % 64);
        for leaf in &mut self.leaves {
            leaf.word = leaf.word & !(1 << lane) | (solver.value(leaf.variable).unwrap_or(leaf.default) as u64) << lane;
        }
        self.levels[self.next] = level;
        self.simulated[word] &= (1 << lane) - 1;
        self.waiting = Some(self.next);
        self.next = (self.next + 1) % self.levels.len();
        if self.next.is_multiple_of(BATCH) {
            self.simulate();
        }
    }

    /// Makes the waiting steps usable. They are all in one word.
    fn simulate(&mut self) {
        let Some(newest) = self.waiting.take() else { return };
        let (word, last) = (newest / 64, newest % 64);
        self.leaves.iter().for_each(|leaf| self.lanes.set(leaf.meaning, leaf.word));
        self.lanes.evaluate(|_, given| given);
        self.bits.iter().for_each(|&(bit, meaning)| self.before[bit.node()][word] = self.lanes.word(meaning));
        self.simulated[word] = self.lanes.advance() & u64::MAX >> (63 - last);
        if self.has_gates {
            self.lanes.evaluate(|_, given| given);
        }
        self.bits.iter().for_each(|&(bit, meaning)| self.after[bit.node()][word] = self.lanes.word(meaning));
    }

    /// Hears that the frames up to `level` have lost a cube.
    pub fn exclude(&mut self, level: usize, cube: &[Literal]) {
        self.simulate();
        for step in places(within(self.simulated, &self.before, cube)) {
            self.levels[step] = self.levels[step].max(level + 1);
        }
    }

    /// Whether a known step leads into the cube, from a state of the frame that is outside it.
    pub fn enters(&self, level: usize, cube: &[Literal]) -> bool {
        let arriving = within(self.simulated, &self.after, cube);
        let staying = within(arriving, &self.before, cube);
        places(std::array::from_fn(|word| arriving[word] & !staying[word])).any(|step| self.levels[step] <= level)
    }
}

/// Those of the steps whose `values` are in the cube.
fn within(mut steps: Steps, values: &[Steps], cube: &[Literal]) -> Steps {
    for literal in cube {
        let flip = (literal.is_negated() as u64).wrapping_neg();
        steps.iter_mut().zip(&values[literal.node()]).for_each(|(steps, value)| *steps &= value ^ flip);
    }
    steps
}

fn places(steps: Steps) -> impl Iterator<Item = usize> {
    steps.into_iter().enumerate().flat_map(|(word, bits)| {
        let rests = std::iter::successors(Some(bits), |&rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| 64 * word + rest.trailing_zeros() as usize)
    })
}
