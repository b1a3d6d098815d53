//! A small graph with all its edges, from top to bottom. The `layout` crate places it; the shapes are written here, so
//! that they take our styles.

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::Point;
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use maud::{Markup, html};

use super::card::Card;
use super::{CHARACTER_WIDTH, Drawing, text_width};
use crate::job::StateSpace;
use crate::report::graph::merged_edges;

/// More edges than this take seconds to place.
const MOST_EDGES: usize = 110;
/// More edges than this, beyond one for each state, cannot be followed by eye.
const MOST_EXTRA_EDGES: usize = 30;
/// A wider drawing is not legible once it is scaled to fit a page.
const WIDEST: f64 = 1600.0;

/// `None` if the graph is too large to be drawn like this.
pub fn draw(space: &StateSpace) -> Option<Drawing> {
    let (mut cards, mut edges) = (Card::all(space), Vec::new());
    for (source, state) in space.graph.iter().enumerate() {
        for (target, label) in merged_edges(state) {
            if target == source { cards[source].list_exit(&label, target) } else { edges.push((source, target, label)) }
        }
    }
    if cards.len() > MOST_EDGES || edges.len() > MOST_EDGES.min(cards.len() + MOST_EXTRA_EDGES) {
        return None;
    }
    let look = StyleAttr { font_size: CHARACTER_WIDTH as usize, ..StyleAttr::simple() };
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    let node = |(index, card): (usize, &Card)| {
        let (shape, size) = (ShapeKind::new_box(""), Point::new(card.width(), card.height()));
        let across = Orientation::LeftToRight;
        graph.add_node(Element::create_with_properties(shape, look.clone(), across, size, index.to_string()))
    };
    let nodes: Vec<_> = cards.iter().enumerate().map(node).collect();
    // States are numbered by depth, and the layout turns round whichever edge closes a cycle.
    edges.sort_by_key(|(source, target, _)| source > target);
    for (source, target, label) in &edges {
        graph.add_edge(Arrow { look: look.clone(), ..Arrow::simple(label) }, nodes[*source], nodes[*target]);
    }
    let mut canvas = Canvas { cards, ..Canvas::default() };
    if !nodes.is_empty() {
        graph.do_it(false, false, false, &mut canvas);
    }
    let Canvas { edges, above, size: (width, height), .. } = canvas;
    let shapes = html! { @for shape in edges.iter().chain(&above) { (shape) } };
    (width <= WIDEST).then_some(Drawing { class: "layered", width, height, shapes })
}

#[derive(Default)]
struct Canvas {
    cards: Vec<Card>,
    edges: Vec<Markup>,
    /// Cards and labels, which no edge may cover.
    above: Vec<Markup>,
    size: (f64, f64),
}

impl Canvas {
    fn include(&mut self, point: Point) {
        self.size = (self.size.0.max(point.x), self.size.1.max(point.y));
    }
}

impl RenderBackend for Canvas {
    /// A node's properties are the index of its card.
    fn draw_rect(&mut self, corner: Point, size: Point, _: &StyleAttr, index: Option<String>, _: Option<ClipHandle>) {
        self.include(corner.add(size));
        let card = index.and_then(|index| self.cards.get(index.parse::<usize>().ok()?));
        self.above.extend(card.map(|card| card.markup(corner.x, corner.y)));
    }

    fn draw_text(&mut self, centre: Point, text: &str, _: &StyleAttr) {
        if !text.is_empty() {
            let left = (centre.x - text_width(text) / 2.0).max(0.0).round();
            self.include(Point::new(left + text_width(text), centre.y));
            self.above.push(html! { text.step x=(left) y=(centre.y.round()) { (text) } });
        }
    }

    /// The first pair is the start and its control point; each other is a control point and the point that it leads to.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        heads: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let mut curve = String::new();
        for (index, &(a, b)) in path.iter().enumerate() {
            self.include(a);
            self.include(b);
            let (before, between) = [("M", "C"), (" ", " ")].get(index).copied().unwrap_or(("S", " "));
            curve += &format!("{before}{:.0} {:.0}{between}{:.0} {:.0}", a.x, a.y, b.x, b.y);
        }
        let head = |wanted: bool| wanted.then_some("url(#head)");
        self.edges.push(html! { path.edge d=(curve) marker-start=[head(heads.0)] marker-end=[head(heads.1)] {} });
    }

    // The rest is for records, circles and debugging aids, of which a state graph has none.
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
