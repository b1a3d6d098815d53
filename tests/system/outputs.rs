//! Output files, and text from a model in each of them.

use std::ops::Range;

use crate::program::{Scratch, assert_has, model};
use crate::rodin;

const NAME: &str = "<b>&amp;\\\u{1b}[31m\u{202e}";

/// The same text as a Kripke state, a B string and an AIGER symbol.
fn hostile_models() -> [(&'static str, String); 3] {
    let string = NAME.replace('\\', "\\\\");
    [
        ("m.kripke", format!("States: [a, \"{NAME}\"]\nInitial: [a]\n a -> \"{NAME}\"\nProperty: G !\"{NAME}\"\n")),
        (
            "m.mch",
            format!(
                "MACHINE m VARIABLES s INVARIANT s /= \"{string}\" INITIALISATION s := \"\"
                 OPERATIONS set = s := \"{string}\" END"
            ),
        ),
        ("m.aag", format!("aag 1 0 1 0 0 1\n2 3\n2\nl0 {NAME}\nb0 {NAME}\n")),
    ]
}

#[test]
fn names_stay_text_everywhere() {
    for (file, text) in hostile_models() {
        let scratch = Scratch::with(&[(file, &text)]);
        let saving = ["--html", "r.html", "--junit", "r.xml", "--itf", "t.json", "--prob2trace", "t.prob2trace"];
        let checked = scratch.run(&[&["check", file][..], &saving].concat());
        assert_eq!(checked.status, 1, "{}", checked.err);
        scratch.run(&["states", file, "--svg", "g.svg", "--dot", "g.dot"]);
        let printed = [
            checked.out,
            scratch.run(&["check", file, "--json"]).out,
            scratch.run(&["check", file, "--ltl", &format!("G \"{NAME}\" U")]).err,
            scratch.run(&["replay", file, "t.json"]).out,
            scratch.feed(&["repl", file], "1\nstate\ntrace\n").out,
        ];
        let markup = ["r.html", "r.xml", "g.svg"].map(|name| scratch.read(name));
        let others = ["g.dot", "t.json", "t.prob2trace"].map(|name| scratch.read(name));
        for output in markup.iter().chain(&printed).chain(&others) {
            assert!(output.contains("[31m") && !output.contains(['\u{1b}', '\u{202e}']), "{file}: {output}");
        }
        for output in markup {
            assert_has(&output, "&lt;b&gt;&amp;amp;\\\\");
            assert!(!output.contains("<b>"));
        }
        assert_has(&scratch.read("g.dot"), "<b>&amp;amp;\\\\\\\\");
    }
}

#[test]
fn the_name_of_an_obligation_stays_text() {
    let label = format!("label=\"{}\"", NAME.replace('&', "&amp;").replace('<', "&lt;"));
    let machine = rodin::machine("x = 1", &rodin::event("INITIALISATION", "", "x ≔ 0")).replace("label=\"i\"", &label);
    let scratch = Scratch::with(&[("m.bum", &machine)]);
    let printed = scratch.run(&["disprove", "m.bum", "--html", "r.html", "--junit", "r.xml"]).out;
    for output in [printed, scratch.run(&["disprove", "m.bum", "--list"]).out] {
        assert_has(&output, "INITIALISATION/<b>&amp;\\\\u{1b}[31m\\u{202e}/INV");
    }
    for file in ["r.html", "r.xml"] {
        assert_has(&scratch.read(file), "INITIALISATION/&lt;b&gt;&amp;amp;\\\\u{1b}[31m\\u{202e}/INV");
    }
}

#[test]
fn the_page_draws_the_process_that_went_wrong() {
    let scratch =
        Scratch::with(&[("m.csp", "channel a, b\nMAIN = a -> MAIN\nP = b -> STOP\nassert P :[deadlock free]")]);
    scratch.run(&["check", "m.csp", "--html", "r.html"]);
    assert_has(&scratch.read("r.html"), "The process is P.");
    assert_eq!(scratch.read("r.html").matches("<rect").count(), 2);
}

#[test]
fn json_gives_a_name_back_as_it_was() {
    let [(file, text), ..] = hostile_models();
    let results = Scratch::with(&[(file, &text)]).json(&["check", file]);
    assert_eq!(results["results"][0]["trace"]["states"][1]["values"][0]["value"], NAME);
}

#[test]
fn the_state_graph_marks_violations_and_deadlocks() {
    let scratch = Scratch::with(&[]);
    let counts = scratch.json(&["states", &model("server.kripke"), "--svg", "g.svg", "--dot", "g.dot"]);
    assert_eq!([&counts["states"], &counts["transitions"], &counts["deadlocks"]], [5, 6, 1]);
    assert_eq!(scratch.read("g.dot").matches(" -> ").count(), 6);
    assert_eq!(scratch.read("g.svg").matches("<rect").count(), 5);
    assert_has(&scratch.read("g.svg"), "class=\"dead bad\"");
}

#[test]
fn junit_counts_failures() {
    let scratch = Scratch::with(&[]);
    scratch.run(&["check", &model("server.kripke"), "--junit", "r.xml"]);
    assert_has(&scratch.read("r.xml"), "tests=\"3\" errors=\"0\" failures=\"2\" skipped=\"0\"");
}

#[test]
fn an_input_is_never_overwritten() {
    let text = std::fs::read_to_string(model("latch.kripke")).unwrap();
    let scratch = Scratch::with(&[("m.kripke", &text)]);
    let ran = scratch.run(&["check", "m.kripke", "--html", "./m.kripke"]);
    assert_eq!((ran.status, scratch.read("m.kripke")), (2, text));
    assert_has(&ran.err, "it is an input");
    assert_has(&scratch.run(&["check", "m.kripke", "--html", "no/such/r.html"]).err, "its folder does not exist");
    assert_has(&scratch.run(&["check", "m.kripke", "--html", "r", "--junit", "r"]).err, "named for two outputs");
}

#[test]
fn an_included_file_is_never_overwritten() {
    let scratch = Scratch::with(&[("M.mch", "MACHINE M SEES N END"), ("N.mch", "MACHINE N END")]);
    assert_has(&scratch.run(&["check", "M.mch", "--junit", "N.mch"]).err, "it is an input");
    assert_eq!(scratch.read("N.mch"), "MACHINE N END");
}

#[test]
fn a_crowded_graph_is_drawn_as_a_tree_whose_boxes_do_not_overlap() {
    let scratch = Scratch::with(&[]);
    scratch.run(&["states", &model("lift.mch"), "--svg", "g.svg"]);
    let svg = scratch.read("g.svg");
    let number =
        |tag: &str, key: &str| tag.split(key).nth(1).unwrap().split('"').next().unwrap().parse::<f64>().unwrap();
    let extent = |tag, start, length| number(tag, start)..number(tag, start) + number(tag, length);
    let boxes =
        svg.split("<rect").skip(1).map(|tag| [extent(tag, " x=\"", " width=\""), extent(tag, " y=\"", " height=\"")]);
    let boxes: Vec<_> = boxes.collect();
    assert_eq!((boxes.len(), svg.matches("class=\"edge\"").count()), (100, 99));
    for (index, one) in boxes.iter().enumerate() {
        let overlaps =
            |other: &[_; 2]| one.iter().zip(other).all(|(a, b): (_, &Range<f64>)| a.start < b.end && b.start < a.end);
        assert!(!boxes[..index].iter().any(overlaps), "state {index}");
    }
}

#[test]
fn people_get_large_values_cut_and_programs_get_them_whole() {
    let machine = "MACHINE M VARIABLES s, n INVARIANT s <: INTEGER & n : 0..29 INITIALISATION s, n := {}, 0
                   OPERATIONS next = SELECT n < 30 THEN s, n := {x | x : 100000..105000 & x /= 100001 + n}, n + 1 END END";
    let scratch = Scratch::with(&[("M.mch", machine)]);
    let arguments = ["check", "M.mch", "--only", "invariant", "--engine", "explicit"];
    let ran = scratch.run(&[&arguments[..], &["--html", "r.html"]].concat());
    assert_has(&ran.out, "Values are cut to 200 characters");
    assert!(ran.out.len() < 20_000 && scratch.read("r.html").len() < 100_000);
    let last = &scratch.json(&arguments)["results"][0]["trace"]["states"][30]["values"][0]["value"];
    assert!(last.as_str().unwrap().ends_with(", 105000}"));
}

#[test]
fn help_completions_and_manual_name_the_flags() {
    let scratch = Scratch::with(&[]);
    assert_has(&scratch.run(&["--help"]).out, "Examples:");
    assert_has(&scratch.run(&["completions", "bash"]).out, "--every-state");
    assert_has(&scratch.run(&["man"]).out, "\\-\\-undischarged");
}
