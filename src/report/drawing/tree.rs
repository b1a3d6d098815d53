//! A graph of any size as the tree of its shortest ways, from left to right. It takes linear time.

use maud::html;

use super::card::Card;
use super::{Drawing, LINE_HEIGHT, PADDING, text_width};
use crate::job::StateSpace;
use crate::report::graph::merged_edges;

const CAPTION: &str = "Arrows show a shortest way to each state. Its other transitions are listed in its box.";
const COLUMN_GAP: f64 = 40.0;
/// It has room for the label above a card.
const ROW_GAP: f64 = LINE_HEIGHT + PADDING;
/// How far below the top of a card its arrows attach.
const PORT: f64 = PADDING + LINE_HEIGHT / 2.0;

struct Node {
    card: Card,
    parent: Option<usize>,
    /// Of the transitions from the parent.
    label: String,
    children: Vec<usize>,
    depth: usize,
}

pub fn draw(space: &StateSpace) -> Drawing {
    let nodes = spanning_tree(space);
    let (lefts, tops) = (column_lefts(&nodes), tops(&nodes));
    let arrow = |parent: usize, child: usize| {
        let (from, to) = (lefts[nodes[parent].depth] + nodes[parent].card.width(), lefts[nodes[child].depth]);
        format!("M{from} {}H{}V{}H{to}", tops[parent] + PORT, to - COLUMN_GAP * 0.6, tops[child] + PORT)
    };
    let shapes = html! {
        text.step x=(PADDING) y=(PORT) { (CAPTION) }
        @for (index, Node { card, parent, label, depth, .. }) in nodes.iter().enumerate() {
            @if let Some(parent) = *parent {
                path.edge d=(arrow(parent, index)) marker-end="url(#head)" {}
                text.step x=(lefts[*depth]) y=(tops[index] - PADDING) { (label) }
            }
            (card.markup(lefts[*depth], tops[index]))
        }
    };
    let width = (lefts[lefts.len() - 1] - COLUMN_GAP).max(PADDING + text_width(CAPTION));
    let height = nodes.iter().zip(&tops).map(|(node, top)| top + node.card.height()).fold(ROW_GAP, f64::max);
    Drawing { class: "tree", width, height, shapes }
}

/// States are numbered by depth, so the first transition into each lies on a shortest way.
fn spanning_tree(space: &StateSpace) -> Vec<Node> {
    let node = |card| Node { card, parent: None, label: String::new(), children: Vec::new(), depth: 0 };
    let mut nodes: Vec<Node> = Card::all(space).into_iter().map(node).collect();
    for (source, state) in space.graph.iter().enumerate() {
        nodes[source].card.show_number();
        for (target, label) in merged_edges(state) {
            if target <= source || space.graph[target].initial || nodes[target].parent.is_some() {
                nodes[source].card.list_exit(&label, target);
            } else {
                nodes[source].children.push(target);
                let depth = nodes[source].depth + 1;
                let child = &mut nodes[target];
                (child.parent, child.label, child.depth) = (Some(source), label, depth);
            }
        }
    }
    nodes
}

/// Where the column of each depth starts, and where one more would.
fn column_lefts(nodes: &[Node]) -> Vec<f64> {
    let mut widths: Vec<f64> = Vec::new();
    for node in nodes {
        widths.resize(widths.len().max(node.depth + 1), 0.0);
        widths[node.depth] = widths[node.depth].max(node.card.width()).max(text_width(&node.label).ceil());
    }
    let mut lefts = vec![PADDING];
    widths.iter().for_each(|width| lefts.push(lefts[lefts.len() - 1] + width + COLUMN_GAP));
    lefts
}

/// A node is level with its first child, and each such row lies as high as its columns allow. So no arrows cross.
fn tops(nodes: &[Node]) -> Vec<f64> {
    let (mut tops, mut free_from) = (vec![0.0; nodes.len()], vec![2.0 * ROW_GAP; nodes.len()]);
    let mut waiting: Vec<usize> = (0..nodes.len()).rev().filter(|&index| nodes[index].parent.is_none()).collect();
    while let Some(first) = waiting.pop() {
        let row = std::iter::successors(Some(first), |&index| nodes[index].children.first().copied());
        let top = row.clone().map(|index| free_from[nodes[index].depth]).fold(0.0, f64::max);
        for index in row {
            let Node { card, children, depth, .. } = &nodes[index];
            (tops[index], free_from[*depth]) = (top, top + card.height() + ROW_GAP);
            waiting.extend(children.iter().skip(1).rev());
        }
    }
    tops
}
