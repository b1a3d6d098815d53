//! A drawing of the shape of a run, in which a lasso is a loop.

use std::f64::consts::{PI, TAU};

use maud::{Markup, html};

use super::drawing::arrow_head;
use crate::job::Trace;

/// The most states drawn of a stem, and of a loop.
const MOST_DRAWN: usize = 12;
const RADIUS: f64 = 14.0;
const SPACING: f64 = 56.0;

/// The positions of `range`, with `None` in place of the middle if there are more than `most`.
pub fn ends(range: std::ops::Range<usize>, most: usize) -> Vec<Option<usize>> {
    if range.len() <= most {
        return range.map(Some).collect();
    }
    let (head, tail) = (range.start..range.start + most / 2, range.end + 1 - most / 2..range.end);
    head.map(Some).chain([None]).chain(tail.map(Some)).collect()
}

/// The stem as a row of states, and the loop as a ring at its end.
pub fn shape(trace: &Trace) -> Markup {
    let last = trace.states.len() - 1;
    let stem = ends(0..trace.loop_start.unwrap_or(last + 1), MOST_DRAWN);
    let ring = trace.loop_start.map(|start| ends(start..last, MOST_DRAWN)).unwrap_or_default();
    let ring_radius = if ring.is_empty() { 0.0 } else { (ring.len() as f64 * SPACING / TAU).max(1.9 * RADIUS) };
    let middle = ring_radius + RADIUS + 2.0;
    let column = |index: usize| RADIUS + 2.0 + index as f64 * SPACING;
    let centre = column(stem.len()) + ring_radius;
    let on_ring =
        |angle: f64| ((centre + ring_radius * angle.cos()).round(), (middle + ring_radius * angle.sin()).round());
    let angle = |index: usize| PI + TAU * index as f64 / ring.len() as f64;
    let clearance = (RADIUS + 2.0) / ring_radius;
    let node = |position: Option<usize>, (x, y): (f64, f64), looping: bool| {
        html! {
            circle.looping[looping].last[position == Some(last)] cx=(x) cy=(y) r=(RADIUS) {}
            text.long[position >= Some(1000)] x=(x) y=(y) { @if let Some(position) = position { (position) } @else { "…" } }
        }
    };
    html! {
        svg.run role="img" aria-label="The shape of the run" width=((centre + middle).ceil()) height=((2.0 * middle).ceil()) {
            (arrow_head())
            @for (index, &position) in stem.iter().enumerate() {
                (node(position, (column(index), middle), false))
                @if position != Some(last) {
                    path.edge marker-end="url(#head)" d={ "M" (column(index) + RADIUS) " " (middle) "H" (column(index + 1) - RADIUS - 1.0) } {}
                }
            }
            @for (index, &position) in ring.iter().enumerate() {
                @let (from, to) = (on_ring(angle(index) + clearance), on_ring(angle(index + 1) - clearance));
                @let arc = format!("M{} {}A{ring_radius} {ring_radius} 0 {} 1 {} {}", from.0, from.1, u8::from(ring.len() == 1), to.0, to.1);
                (node(position, on_ring(angle(index)), true))
                path.edge marker-end="url(#head)" d=(arc) {}
            }
        }
    }
}
