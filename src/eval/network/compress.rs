//! Replaces a network by a smaller transition system that no check can tell from it.

use itertools::Itertools;

use super::Demand;
use super::graph::Graph;
use super::normal::{Normaliser, Purpose, classify};
use crate::model::network::{Fault, Label, Moves, Network, ending_order};
use crate::support::Budget;

type Table = Vec<Moves<u32>>;

/// A network with more states and transitions than this stays as it is.
const MAX_SIZE: usize = 8_000_000;
/// How much work a reduction may take, as a multiple of the size of what it reduces, and at least.
const EFFORT: usize = 60;
const LEAST_WORK: usize = 1_000_000;

/// The network's quotient by bisimulation, or its normal form if that is smaller. Some operators can tell a process from
/// its normal form, so one that is `scrutinised` by them keeps the quotient.
pub fn compress(network: &Network, scrutinised: bool, budget: &Budget) -> Result<Option<Table>, Fault> {
    let Some(table) = Graph::new(network).whole(MAX_SIZE, budget)? else { return Ok(None) };
    let table = quotient(table, budget)?;
    if scrutinised {
        return Ok(Some(table));
    }
    let normal = normal_form(&Network::of_table(network.semantics, table.clone()), allowance(&table), budget)?;
    Ok(Some(normal.filter(|normal| normal.len() <= table.len()).unwrap_or(table)))
}

fn allowance(table: &Table) -> usize {
    (EFFORT * table.iter().map(|moves| 1 + moves.len()).sum::<usize>()).max(LEAST_WORK)
}

/// The one transition system that stands for all with these traces, stable failures and divergences.
///
/// Each stage becomes a state with all of its events. Unless offering them all is the only way to be stable there, the
/// state also has a hidden step to a stable state for each least offer, and one to itself if it can diverge.
pub fn normal_form(network: &Network, limit: usize, budget: &Budget) -> Result<Option<Table>, Fault> {
    let Some(stages) = Normaliser::new(network, Purpose::Compression).minimal(limit, budget)? else { return Ok(None) };
    let mut table: Vec<Vec<(Label, u32)>> = stages.iter().map(|stage| stage.after.clone()).collect();
    for (number, stage) in stages.iter().enumerate() {
        let Demand::OneOf(offers) = &stage.demand else { continue };
        if stage.diverges {
            table[number].push((Label::TAU, number as u32));
        } else if matches!(&offers[..], [only] if only.len() == stage.after.len()) {
            continue;
        }
        for offer in offers {
            let stable = table.len() as u32;
            table[number].push((Label::TAU, stable));
            table.push(stage.after.iter().copied().filter(|step| offer.binary_search(&step.0).is_ok()).collect());
        }
    }
    Ok(Some(table.into_iter().map(|moves| moves.into_iter().sorted().collect()).collect()))
}

/// Branching bisimulation, by signatures (Blom and Orzan, 2003). A state that can diverge keeps all its hidden steps.
pub fn quotient(table: Table, budget: &Budget) -> Result<Table, Fault> {
    let hidden = table.iter().enumerate().flat_map(|(source, moves)| {
        moves.iter().filter(|step| step.0.is_hidden()).map(move |step| (source, step.1 as usize))
    });
    let mut order = ending_order(table.len(), hidden);
    let mut diverges = vec![true; table.len()];
    order.iter().for_each(|&state| diverges[state] = false);
    order.extend(diverges.iter().positions(|&diverges| diverges));
    let ((mut class, mut count), mut work) = (classify(diverges.iter()), allowance(&table));
    let mut signatures: Vec<Vec<(Label, u32)>> = vec![Vec::new(); table.len()];
    loop {
        for &state in &order {
            budget.check()?;
            let mut signature = std::mem::take(&mut signatures[state]);
            signature.clear();
            for &(label, target) in table[state].iter() {
                let target = target as usize;
                if label.is_hidden() && !diverges[state] && class[target] == class[state] {
                    signature.extend_from_slice(&signatures[target]);
                } else {
                    signature.push((if label.is_hidden() { Label::TAU } else { label }, class[target]));
                }
            }
            work = work.saturating_sub(1 + signature.len() / 4);
            signature.sort_unstable();
            signature.dedup();
            signatures[state] = signature;
        }
        let (finer, finer_count) = classify(class.iter().zip(&signatures));
        if finer_count == count {
            return Ok(class.iter().zip(signatures).unique_by(|entry| entry.0).map(|entry| entry.1.into()).collect());
        }
        if work == 0 {
            return Ok(table.iter().map(|moves| moves.iter().copied().sorted().dedup().collect()).collect());
        }
        (class, count) = (finer, finer_count);
    }
}
