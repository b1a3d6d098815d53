//! The state graph as SVG: with all its edges if that fits on a screen, and else as a tree.

mod card;
mod layered;
mod tree;

use maud::{Markup, PreEscaped, html};

use crate::job::StateSpace;

/// The size of a character of the font in `graph.css`.
const CHARACTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 15.0;
const PADDING: f64 = 9.0;

struct Drawing {
    class: &'static str,
    width: f64,
    height: f64,
    shapes: Markup,
}

pub fn svg(space: &StateSpace) -> String {
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", graph_markup(space).into_string())
}

pub(super) fn graph_markup(space: &StateSpace) -> Markup {
    let Drawing { class, width, height, shapes } = layered::draw(space).unwrap_or_else(|| tree::draw(space));
    let (width, height) = ((width + PADDING).ceil(), (height + PADDING).ceil());
    html! {
        svg.graph.(class) xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } {
            style { (PreEscaped(include_str!("graph.css"))) }
            (arrow_head())
            (shapes)
        }
    }
}

/// The marker that `url(#head)` refers to.
pub(super) fn arrow_head() -> Markup {
    html! {
        defs {
            marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="7" markerHeight="7"
                orient="auto-start-reverse" {
                path d="M0 0L10 5L0 10z" fill="#5b6472" {}
            }
        }
    }
}

fn text_width(text: &str) -> f64 {
    text.chars().count() as f64 * CHARACTER_WIDTH
}
