//! The HTML report in a real browser: Chromium, which must be on the `PATH` in CI and is used elsewhere if it is.

use std::process::Command;

use crate::program::{Scratch, assert_has};

const MACHINE: &str = "MACHINE Tank
VARIABLES level, label
INVARIANT level : 0..9 &
  level /= 6 & label : STRING
INITIALISATION level, label := 0, \"<img src=x>\"
OPERATIONS Fill = PRE level < 6 THEN level := level + 3 END
END";

/// Clicks each step, and writes down what the page then shows.
const PROBE: &str = "<script>
const shown = () => [...document.querySelectorAll('.stepper .values')].filter(table => table.offsetHeight > 0);
const steps = [...document.querySelectorAll('.stepper label')].map(label => {
  label.click();
  return shown().map(table => table.querySelector('.changed ins')?.innerText ?? 'nothing').join('+');
});
const count = selector => document.querySelectorAll(selector).length;
document.title = [steps, document.querySelector('mark').innerText, count('img'), count('.graph rect')].join('|');
</script>";

#[test]
fn the_page_marks_the_conjunct_and_steps_through_the_trace() {
    if Command::new("chromium").arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "CI needs chromium");
        return;
    }
    let scratch = Scratch::with(&[("Tank.mch", MACHINE)]);
    assert_eq!(scratch.run(&["check", "Tank.mch", "--only", "invariant", "--html", "report.html"]).status, 1);
    let page = scratch.read("report.html");
    assert!(!page.contains("<script") && !page.contains("src=\"") && !page.contains("href=\"http"));
    scratch.write("probed.html", page.replace("default-src 'none';", "") + PROBE);

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&scratch.path("report.html").metadata().unwrap()) == 0 {
        // Chromium refuses to start its sandbox as root.
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", scratch.path("profile").display())).arg(scratch.path("probed.html"));
    let dom = String::from_utf8(chromium.output().unwrap().stdout).unwrap();
    assert_has(&dom, "<title>nothing,3,6|level /= 6|0|3</title>");
}
