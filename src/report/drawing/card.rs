//! The box of one state in a drawing.

use itertools::Itertools;
use maud::{Markup, html};

use super::{LINE_HEIGHT, PADDING, text_width};
use crate::job::StateSpace;
use crate::report::graph::{MOST_LINES, state_lines};

pub struct Card {
    index: usize,
    classes: String,
    lines: Vec<String>,
    /// Transitions that get no arrow: the text, and the state that it links to.
    exits: Vec<(String, usize)>,
}

impl Card {
    pub fn all(space: &StateSpace) -> Vec<Card> {
        let card = |(index, lines): (usize, Vec<String>)| {
            let state = &space.graph[index];
            let classes = [
                (state.initial, "initial"),
                (state.dead_end, "dead"),
                (!state.violates.is_empty(), "bad"),
                (state.continues, "cut"),
            ];
            let classes = classes.iter().filter(|(applies, _)| *applies).map(|(_, class)| class).join(" ");
            Card { index, classes, lines, exits: Vec::new() }
        };
        state_lines(space).enumerate().map(card).collect()
    }

    /// Shows the number by which the exits of other cards refer to this one.
    pub fn show_number(&mut self) {
        self.lines.insert(0, format!("#{}", self.index));
    }

    pub fn list_exit(&mut self, label: &str, target: usize) {
        match self.exits.len() {
            MOST_LINES => self.exits.push(("…".into(), self.index)),
            listed if listed > MOST_LINES => {}
            _ if target == self.index => self.exits.push((format!("↺ {label}"), target)),
            _ => self.exits.push((format!("→ #{target} {label}"), target)),
        }
    }

    pub fn width(&self) -> f64 {
        let texts = self.lines.iter().chain(self.exits.iter().map(|(text, _)| text));
        texts.map(|text| text_width(text)).fold(LINE_HEIGHT, f64::max).ceil() + 2.0 * PADDING
    }

    pub fn height(&self) -> f64 {
        (self.lines.len() + self.exits.len()).max(1) as f64 * LINE_HEIGHT + 2.0 * PADDING
    }

    /// With its top left corner at this point.
    pub fn markup(&self, x: f64, y: f64) -> Markup {
        let (x, y) = (x.round(), y.round());
        let middle_of = |line: usize| y + PADDING + (line as f64 + 0.5) * LINE_HEIGHT;
        html! {
            rect id={ "state-" (self.index) } class=(self.classes) x=(x) y=(y) width=(self.width())
                height=(self.height()) rx="6" {}
            @for (line, text) in self.lines.iter().enumerate() { text x=(x + PADDING) y=(middle_of(line)) { (text) } }
            @for (line, (text, target)) in (self.lines.len()..).zip(&self.exits) {
                a href={ "#state-" (target) } { text.exit x=(x + PADDING) y=(middle_of(line)) { (text) } }
            }
        }
    }
}
