//! Answers a board's questions. A proof or a bound is posted only from a search that watches every departure from the model.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Circuits, Posed};
use crate::circuit::{Lit, Node, Query, Witness};
use crate::encode::{Abort, Diagnosis, MachineCircuit, Obstacle, Plan, Watch};
use crate::engine::symbolic::search;
use crate::engine::{Finding, Proof};
use crate::eval::{Gap, MachineSpace};
use crate::job::symbolic::{certify, is_inhabited, options};
use crate::job::{Board, Question};
use crate::model::Observation;
use crate::support::{Budget, Stop, Task, share};
use crate::temporal::Atom;

const ENGINE: &str = "sat";
/// How long a search with its choices cut to windows runs before they are widened. It doubles each time.
const FIRST_SLICE: Duration = Duration::from_millis(700);

/// Runs the SAT engines on the machine of `space`, and posts what they find.
pub fn solve(space: &MachineSpace, board: &Board) {
    let questions = board.symbolic_questions();
    let asked = questions.iter().map(|&(_, question)| question);
    let circuits = Circuits::new(space, asked, &board.session.request);
    let searches = Searches { circuits, space, board, proved: Mutex::default() };
    let first = match searches.circuits.newer(None, |_| true, board.budget()) {
        Ok(Some(circuit)) => circuit,
        Err(Abort::TooLarge(obstacle)) => {
            return questions.iter().for_each(|&(index, _)| searches.give_up(index, &obstacle));
        }
        Ok(None) | Err(Abort::Stopped(_)) => return,
    };
    let answer = || {
        share(&questions, None, board.budget(), |&(index, question), slice| {
            let budget = board.budget_of(index).limited(slice.remaining().unwrap_or(Duration::MAX));
            if let Err(Abort::TooLarge(obstacle)) = searches.answer(index, question, first.clone(), &budget) {
                searches.give_up(index, &obstacle);
            }
            budget.stopped() != Some(Stop::Timeout) || board.budget_of(index).is_over()
        })
    };
    let look_for_a_run = || _ = searches.look_for_a_run(first.clone(), board.budget());
    board.budget().in_parallel([Box::new(answer) as Task, Box::new(look_for_a_run)]);
}

/// What has been proved on one circuit, for the other searches on it to assume.
#[derive(Default)]
struct Proved {
    atoms: Vec<(Arc<MachineCircuit>, Atom)>,
    /// The searches that would start over for one more.
    willing: Vec<Budget>,
}

struct Searches<'a> {
    circuits: Circuits<'a>,
    space: &'a MachineSpace,
    board: &'a Board<'a>,
    proved: Mutex<Proved>,
}

/// How one search ended.
enum Ending {
    /// Nothing is left to do, or nothing more can be done.
    Done,
    /// No counterexample is within the limits that were not watched, or none was found in the time given.
    Clean,
    Faulty(Diagnosis),
    /// Another search has proved something.
    Interrupted,
}

impl Searches<'_> {
    fn give_up(&self, index: usize, obstacle: &Obstacle) {
        self.board
            .post(index, Finding::GaveUp { engine: ENGINE, reason: obstacle.describe(&self.board.session.sources) });
    }

    fn look_for_a_run(&self, mut circuit: Arc<MachineCircuit>, budget: &Budget) -> Result<(), Abort> {
        let request = &self.board.session.request;
        while !is_inhabited(circuit.system(), request, budget)? {
            if !is_inhabited(&circuit.posed(&[], &[], Watch::Everything).0, request, budget)? {
                self.board.post_inhabited(false);
                return Ok(());
            }
            let widen = |plan: &mut Plan| circuit.has_windows && plan.widen_choices();
            let Some(wider) = self.circuits.newer(Some(&circuit), widen, budget)? else { return Ok(()) };
            circuit = wider;
        }
        self.board.post_inhabited(true);
        Ok(())
    }

    fn answer(
        &self,
        index: usize,
        question: &Question,
        mut circuit: Arc<MachineCircuit>,
        budget: &Budget,
    ) -> Result<(), Abort> {
        let (mut watch, mut slice, mut restarts) = (Watch::Everything, FIRST_SLICE, true);
        if let Some(obstacle) = &circuit.always_inexact {
            self.give_up(index, obstacle);
            watch = Watch::Overflow;
        }
        let mut widens = true;
        loop {
            budget.check()?;
            let sliced = watch != Watch::Everything
                && circuit.has_windows
                && widens
                && !self.circuits.machine.operations.is_empty();
            let attempt = if sliced { budget.limited(slice) } else { budget.child() };
            let ending = self.attempt(index, question, &circuit, watch, restarts, &attempt)?;
            let revise = |plan: &mut Plan| match &ending {
                Ending::Faulty(diagnosis) => plan.mend(diagnosis),
                _ => widens && circuit.has_windows && plan.widen_choices(),
            };
            let newer = match ending {
                Ending::Done => return Ok(()),
                Ending::Interrupted => {
                    restarts = false;
                    continue;
                }
                Ending::Clean | Ending::Faulty(_) => self.circuits.newer(Some(&circuit), revise, budget),
            };
            match (newer, &ending) {
                (Err(Abort::Stopped(stop)), _) => return Err(stop.into()),
                (Ok(Some(newer)), _) => {
                    slice *= if matches!(ending, Ending::Clean) && attempt.is_over() { 2 } else { 1 };
                    circuit = newer;
                }
                (_, Ending::Faulty(diagnosis)) => {
                    self.give_up(index, &diagnosis.obstacle());
                    watch = match (watch, diagnosis) {
                        (_, Diagnosis::Enabled(_)) | (Watch::Nothing, _) => return Ok(()),
                        (Watch::Everything, Diagnosis::Limit { .. }) => Watch::Overflow,
                        _ => Watch::Nothing,
                    };
                }
                _ if sliced && attempt.is_over() => widens = false,
                _ => return Ok(()),
            }
        }
    }

    fn attempt(
        &self,
        index: usize,
        question: &Question,
        circuit: &Arc<MachineCircuit>,
        watch: Watch,
        restarts: bool,
        budget: &Budget,
    ) -> Result<Ending, Stop> {
        let (exact, engines) = (watch == Watch::Everything, budget.child());
        let mut proved = self.proved.lock();
        proved.willing.extend((restarts && exact).then(|| engines.clone()));
        let assumed: Vec<Atom> =
            proved.atoms.iter().filter(|(on, _)| Arc::ptr_eq(on, circuit)).map(|&(_, atom)| atom).collect();
        drop(proved);
        let Some(posed) = self.circuits.pose(circuit, question, &assumed, watch) else { return Ok(Ending::Done) };
        let (ending, succeeded) = (Mutex::new(None), Mutex::new(false));
        let report = |finding: Finding<Witness>| match finding {
            Finding::Counterexample { engine, path } => {
                match self.judge(index, question, circuit, exact, engine, &path) {
                    Some(end) => {
                        ending.lock().get_or_insert(end);
                        engines.cancel();
                    }
                    None => *succeeded.lock() = true,
                }
            }
            Finding::Proved(_) if !exact => _ = ending.lock().get_or_insert(Ending::Clean),
            Finding::AtLeast { .. } if !exact => {}
            finding => {
                let proof = matches!(finding, Finding::Proved(_));
                if proof {
                    self.share_proof(question, circuit);
                    *succeeded.lock() = true;
                }
                self.board.post(index, finding.map(|_| unreachable!("a counterexample has been judged")));
                if proof
                    && let Some(plain) = self
                        .circuits
                        .pose(circuit, question, &[], watch)
                        .filter(|_| self.board.session.request.certificate.is_some())
                {
                    certify(self.board, index, &plain.system, &plain.atoms, &plain.violation);
                }
            }
        };
        match question {
            Question::Never(atom) if posed.system.step == Lit::FALSE => {
                self.search_initial(&posed, posed.atoms[atom.0], &engines, &report)
            }
            _ => search(
                &posed.system,
                &posed.atoms,
                &posed.violation,
                options(&self.board.session.request),
                &engines,
                &report,
            ),
        }
        Ok(match ending.into_inner() {
            Some(ending) => ending,
            None if succeeded.into_inner() && !(exact && engines.is_over()) => Ending::Done,
            None if !exact && budget.is_over() => Ending::Clean,
            None if engines.is_over() => Ending::Interrupted,
            None => Ending::Done,
        })
    }

    fn share_proof(&self, question: &Question, circuit: &Arc<MachineCircuit>) {
        if let Question::Never(atom) = question
            && self.circuits.observations[atom.0] != Observation::IllDefined
        {
            let mut proved = self.proved.lock();
            proved.atoms.push((circuit.clone(), *atom));
            proved.willing.drain(..).for_each(|attempt| attempt.cancel());
        }
    }

    /// Posts the witness if it is a counterexample, and otherwise says how the search ends.
    fn judge(
        &self,
        index: usize,
        question: &Question,
        circuit: &MachineCircuit,
        exact: bool,
        engine: &'static str,
        witness: &Witness,
    ) -> Option<Ending> {
        let (budget, used) = (self.board.budget_of(index), self.circuits.atoms_of(question));
        let Ok(diagnosis) = circuit.diagnose(witness, &used, !exact, self.board.session.request.solver, budget) else {
            return Some(Ending::Done);
        };
        let real = matches!(diagnosis, Diagnosis::Real);
        if matches!(diagnosis, Diagnosis::Enabled(_)) {
            return Some(Ending::Faulty(diagnosis));
        }
        // The evaluator has the last word on the order of definedness.
        let about_definedness =
            used.iter().any(|atom| self.circuits.observations.get(atom.0) == Some(&Observation::IllDefined));
        let trusted = real && exact && !circuit.has_partial_sets && !about_definedness;
        let confirmed = circuit
            .path(witness, self.space, budget)
            .and_then(|path| Ok((trusted || self.board.replays(index, &path)?).then_some(path)));
        let reason = match confirmed {
            Ok(Some(path)) => {
                self.board.post(index, Finding::Counterexample { engine, path });
                return None;
            }
            _ if !real => return Some(Ending::Faulty(diagnosis)),
            Err(Gap::Stopped(_)) => return Some(Ending::Done),
            Err(Gap::Undecided(why)) => {
                format!("a candidate of {} steps could not be confirmed: {why}", witness.steps())
            }
            Ok(None) => {
                format!("the evaluator does not accept a candidate of {} steps", witness.steps())
            }
        };
        self.board.post(index, Finding::GaveUp { engine, reason });
        Some(Ending::Done)
    }

    /// One query decides a system that has no step.
    fn search_initial(&self, posed: &Posed, bad: Lit, budget: &Budget, report: &dyn Fn(Finding<Witness>)) {
        let (aig, mut query) = (&posed.system.aig, Query::at_reset(&posed.system, self.board.session.request.solver));
        query.assert(bad);
        match query.solve(aig, &[], budget) {
            Ok(true) => {
                let leaves = (0..aig.node_count()).filter(|&node| aig.node(node) == Node::Leaf).map(Lit::of_node);
                let frames = vec![leaves.filter(|&leaf| query.value(aig, leaf)).collect()];
                report(Finding::Counterexample { engine: "bmc", path: Witness { frames, loop_start: None } });
            }
            Ok(false) => {
                let threshold = Some("the machine has no step".into());
                report(Finding::Proved(Proof { engine: "bmc", k: Some(0), threshold, states: None }));
            }
            Err(_) => {}
        }
    }
}
