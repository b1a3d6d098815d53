//! Every text notation, in each of the forms in which editors save files.

use crate::program::{Scratch, assert_has};
use crate::rodin;

/// Each model goes wrong in its second step, has `café` in a comment, and `climb` outside of one.
fn models() -> [(&'static str, String); 6] {
    let events = rodin::event("INITIALISATION", "", "x ≔ 0") + &rodin::event("climb", "x ≥ 0", "x ≔ x + 1");
    let kripke = "# café\nStates: [a, b, climb]\nInitial: [a]\n  a -> b -> climb\nProperty: G\n  !climb\n";
    let b = "/* café */ MACHINE m // café\nVARIABLES x\nINVARIANT x : 0..1\nINITIALISATION x := 0\nOPERATIONS\n  \
             climb = x := x + 1\nEND\n";
    let event_b = "// café\nmachine m\nvariables x\ninvariants\n  @i x : 0..1 // café\nevents\n  \
                   event INITIALISATION then\n  @a x := 0\n  end\n  event climb then\n  @a x := x + 1\n  end\nend\n";
    let csp = "-- café\nchannel a, climb\nP = a ->\n  climb -> STOP {- café -}\nassert P :[deadlock free]\n";
    let aiger = "aag 2 0 2 0 0 1\n2  1\n4  2\n4\nl1 climb\nc\ncafé\n";
    [
        ("kripke", kripke.into()),
        ("mch", b.into()),
        ("eventb", event_b.into()),
        ("bum", rodin::machine("x ∈ 0‥1", &events)),
        ("csp", csp.into()),
        ("aag", aiger.into()),
    ]
}

/// With `é` as its one byte of Latin-1.
fn latin_1(text: &str) -> Vec<u8> {
    text.split('é').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9)
}

fn forms(text: &str) -> [(&'static str, Vec<u8>); 9] {
    let utf_16 = |bytes: fn(u16) -> [u8; 2], text: &str| {
        format!("\u{feff}{}", text.replace("UTF-8", "UTF-16")).encode_utf16().flat_map(bytes).collect()
    };
    [
        ("clean", text.into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE with CRLF", utf_16(u16::to_le_bytes, &text.replace('\n', "\r\n"))),
        ("UTF-16BE", utf_16(u16::to_be_bytes, text)),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("tabs", text.replace("  ", "\t").into()),
        ("no final line end", text.trim_end().into()),
        ("Latin-1 in comments", latin_1(text)),
    ]
}

#[test]
fn every_saved_form_gives_the_same_result() {
    let scratch = Scratch::with(&[]);
    std::fs::create_dir(scratch.path("mes modèles")).unwrap();
    for (extension, text) in models() {
        let file = format!("mes modèles/à vérifier.{}", extension.to_uppercase());
        for (form, bytes) in forms(&text) {
            scratch.write(&file, bytes);
            let ran = scratch.run(&["check", &file, "--engine", "explicit", "--bound", "3"]);
            assert!(ran.status == 1 && ran.out.contains("refuted in 2 steps"), "{extension}, {form}: {}", ran.err);
        }
        std::fs::remove_file(scratch.path(&file)).unwrap();
    }
}

#[test]
fn a_byte_that_cannot_be_decoded_is_an_error_outside_comments() {
    for (extension, text) in models() {
        let (scratch, file) = (Scratch::with(&[]), format!("m.{extension}"));
        scratch.write(&file, latin_1(&text.replace("climb", "clémb")));
        let ran = scratch.run(&["check", &file, "--list"]);
        assert_eq!(ran.status, 2, "{extension}");
        assert_has(&ran.err, &format!("{file}:"));
    }
}
